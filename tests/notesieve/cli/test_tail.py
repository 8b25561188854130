import json
import signal

import pytest

from notesieve.shared.kafka import create_producer
from tests.support.commands import events_of, finished, started

pytestmark = pytest.mark.kafka


def publish(kafka, note_id, commit=True):
    settings = kafka.settings()
    producer = create_producer(settings, {"transactional.id": kafka.name})
    producer.init_transactions(120)
    producer.begin_transaction()
    found = ("gout", "strong", "present"), ("ER", "weak", "present")
    strong, weak = events_of("Has gout, seen in ER.", *found, note_id=note_id, include_text=False)
    producer.produce(settings.strong_topic, strong.model_dump_json())
    producer.produce(settings.weak_topic, weak.model_dump_json())
    producer.flush(120)
    (producer.commit_transaction if commit else producer.abort_transaction)(120)


def test_reading_to_the_end_gives_one_card_for_each_committed_result(kafka):
    publish(kafka, "aborted", commit=False)
    publish(kafka, "committed")
    kafka.events(kafka.settings().strong_topic, kafka.settings().weak_topic, at_least=2)
    run = finished("tail", "--from-beginning", "--stop-at-end", "--pretty", environment=kafka.environment)
    assert run.returncode == 0
    assert "aborted" not in run.stdout
    assert run.stdout.count("committed") == run.stdout.count("1 strong · 1 weak") == 1
    assert "ER as problem" in run.stdout


def test_following_starts_now_and_ctrl_c_ends_it(kafka):
    publish(kafka, "old")
    kafka.events(kafka.settings().weak_topic, at_least=1)
    with started("tail", "--only", "weak", environment=kafka.environment) as process:
        assert b"following" in process.stderr.readline()
        publish(kafka, "new")
        event = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGINT)
        assert (event["note_id"], event["verdict"]) == ("new", "weak")
        assert (process.wait(), process.stdout.read()) == (0, b"")


def test_a_foreign_record_is_passed_over_unquoted_and_shows_in_the_exit_status(kafka):
    strong, _ = events_of("Nothing.")
    kafka.send([b"secret", None, strong.model_dump_json(indent=2).encode()], kafka.settings().strong_topic)
    run = finished("tail", "--stop-at-end", environment=kafka.environment)
    assert [json.loads(line)["note_id"] for line in run.stdout.splitlines()] == ["n1"]
    assert run.returncode == 1
    assert "offset 1: not a result event" in run.stderr
    assert "secret" not in run.stderr


def test_a_missing_topic_is_named(bare_kafka):
    run = finished("tail", environment=bare_kafka.environment)
    assert run.returncode == 2
    assert f"{bare_kafka.name}.strong does not exist" in run.stderr
