import re
import signal
from collections import Counter

import pytest
from lxml import etree

from notesieve.demo import NOTES
from notesieve.inputs import Inputs
from notesieve.shared.kafka import create_admin
from tests.support.commands import finished, json_lines, started
from tests.support.kafka import wait_for

NOTE = {"note_id": "mine", "text": "She takes tamoxifen.", "replaces": "older"}


def test_with_no_kafka_the_demo_shows_a_dozen_notes_and_counts_what_the_model_found(pipeline, tmp_path):
    run = finished("demo", "--svg", tmp_path / "demo.svg", environment={"NOTESIEVE_KAFKA_SECURITY_PROTOCOL": "ssl"})
    notes = list(Inputs([NOTES]))
    verdicts = Counter(entity.verdict for result in pipeline.process(notes).results for entity in result.entities)
    assert (run.returncode, run.stderr) == (0, "")
    assert "built-in broker" in run.stdout
    assert len(notes) == 12
    assert re.findall(r"╭─ (\S+)", run.stdout) == [note.note_id for note in notes]
    assert run.stdout.count("likely to be right") == verdicts["weak"] > 0
    assert re.search(rf"\n +all +{verdicts['strong']} +{verdicts['weak']} ", run.stdout)
    assert "11 processed, 1 retracted, 0 dead" in run.stdout
    picture = (tmp_path / "demo.svg").read_bytes()
    assert "path-1041" in "".join(etree.fromstring(picture).itertext())
    assert b'url("http' not in picture


def leftovers(kafka, page):
    name = re.search(r"notesieve-demo-\w+", page)[0]
    admin = create_admin(kafka.settings())
    groups = [group.group_id for group in admin.list_consumer_groups().result().valid]
    return [each for each in (*admin.list_topics(timeout=60).topics, *groups) if each.startswith(name)]


@pytest.mark.kafka
def test_on_a_real_cluster_the_demo_leaves_nothing_and_touches_no_configured_topic(kafka):
    kafka.send([{"note_id": "production", "text": "Pneumonia."}])
    run = finished("demo", "-", stdin=b"{\n" + json_lines(NOTE), environment=kafka.environment)
    assert re.findall(r"╭─ (\S+)", run.stdout) == ["mine", "older"]
    assert "built-in" not in run.stdout
    assert run.returncode == 1  # for the bad row
    assert [event["note_id"] for event in kafka.events(*kafka.settings().topics)] == ["production"]
    wait_for(lambda: not leftovers(kafka, run.stdout), "the demo's topics and group to go")


@pytest.mark.kafka
def test_a_demo_that_is_terminated_still_deletes_its_topics(bare_kafka):
    with started("demo", "-", environment=bare_kafka.environment) as process:
        page = next(line.decode() for line in process.stdout if b"notesieve-demo-" in line)
        assert leftovers(bare_kafka, page)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 130
    wait_for(lambda: not leftovers(bare_kafka, page), "the demo's topics and group to go")
