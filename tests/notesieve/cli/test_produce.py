import json
import random
import signal
import subprocess

import pytest
from hl7.client import MLLPClient

from notesieve.inputs import Inputs
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import MAX_NOTE_CHARACTERS
from tests.support.feeds import hl7, obx, oru
from tests.support.producing import PRODUCE, environment, produce


def test_a_folder_is_read_in_natural_order_and_its_texts_never_share_an_id(tmp_path):
    for name in (
        "a/n10.txt",
        "a/n2.txt",
        "a/sub/n2.txt",
        "a/.DS_Store",
        "a/.git/x",
        "a/~$lock.docx",
        "b/n2.txt",
        "b/n.1",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Gout.")
    inputs = Inputs([tmp_path / "a", tmp_path / "b"])
    assert [note.note_id for note in inputs] == ["n2", "n10", "sub/n2", str(tmp_path / "b/n2.txt"), "n.1"]
    assert inputs.read_bytes == inputs.total_bytes == 25


def test_a_wrong_path_or_encoding_stops_the_command_before_any_work(tmp_path):
    with pytest.raises(ConfigError, match="No such file"):
        Inputs([tmp_path / "absent"])
    with pytest.raises(ConfigError, match="holds no files"):
        Inputs([tmp_path])
    with pytest.raises(ConfigError, match="no encoding"):
        Inputs([], encoding="zlib")


def test_a_dry_run_prints_the_good_notes_and_its_status_tells_of_the_bad(tmp_path):
    table = tmp_path / "\x1b[31m.csv"
    table.write_text("id;text\n1;Gout\x9b\n;SECRET\n3;Flu\n")
    run = produce("--dry-run", table, "-", stdin=oru(obx("Asthma.")) + hl7("ADT^A01"))
    assert [json.loads(line)["text"] for line in run.stdout.splitlines()] == ["Gout\x9b", "Flu", "Asthma."]
    assert run.returncode == 1
    assert "line 3: note_id" in run.stderr and "3 notes read, 1 skipped (1 other_type), 1 unreadable" in run.stderr
    assert not {"\x1b", "\x9b"} & set(run.stdout + run.stderr) and "SECRET" not in run.stderr


@pytest.mark.kafka
def test_notes_are_confirmed_keyed_by_patient_and_only_one_too_large_is_refused(kafka):
    prose = ("The patient is seen today for a review of gout. " * 50_000)[:MAX_NOTE_CHARACTERS]
    noise = random.Random(0).randbytes(MAX_NOTE_CHARACTERS // 2).hex().translate({48 + n: 0x4E00 + n for n in range(9)})
    notes = [("a", "Gout.", "p1"), ("noise", noise, None), ("long", prose, None)]
    lines = "\n".join(json.dumps(dict(zip(("note_id", "text", "patient_id"), note, strict=True))) for note in notes)
    run = produce("-", sandbox=kafka, stdin=lines)
    assert run.returncode == 1
    assert "note 2: Kafka refused the note as too large" in run.stderr and "Kafka confirmed 2" in run.stderr
    sent = {record.key(): json.loads(record.value())["text"] for record in kafka.records(kafka.settings().notes_topic)}
    assert sent == {b"p1": "Gout.", b'[null,"long"]': prose}


@pytest.mark.kafka
def test_mllp_answers_aa_for_what_is_in_kafka_and_stops_cleanly_on_sigterm(kafka):
    command = [*PRODUCE, "--mllp", "0"]
    with subprocess.Popen(command, env=environment(kafka), stderr=subprocess.PIPE, text=True) as process:
        try:
            listening = next(json.loads(line) for line in process.stderr if "mllp_listening" in line)
            assert listening["host"] == "127.0.0.1"
            with MLLPClient("127.0.0.1", listening["port"]) as client:
                assert b"MSA|AA|C1" in client.send_message(oru(obx("Gout.")))
                assert [note["text"] for note in kafka.events(kafka.settings().notes_topic)] == ["Gout."]
                process.send_signal(signal.SIGTERM)
                assert process.wait(120) == 0
        finally:
            process.kill()
