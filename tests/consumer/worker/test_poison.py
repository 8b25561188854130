import json
import time

import pytest

from notesieve.consumer.worker.errors import Stalled
from notesieve.consumer.worker.quarantine import ATTEMPTS
from tests.chaos.checker import check
from tests.support.kafka import wait_for
from tests.support.workers import Fleet, drain, note, notesieve

pytestmark = pytest.mark.kafka

# A static member's successor need not wait out the session timeout.
PROMPT = {"NOTESIEVE_KAFKA_CONSUMER_GROUP_INSTANCE_ID": "a"}


def send_around(kafka, text):
    kafka.send([note("before"), note("poison", text), note("after")], partition=0)
    kafka.send([note("elsewhere")], partition=1)


def letters(kafka):
    return [(letter["reason"], letter["note_id"]) for letter in kafka.events(kafka.settings().dead_topic)]


@pytest.mark.parametrize(
    ("poison", "status", "deaths", "letter"),
    [
        ("RAISE", None, 0, ("processing_failed", "poison")),
        ("KILL", -9, 1 + ATTEMPTS, ("crashed", "poison")),
        ("READ", -9, 2 + ATTEMPTS, ("crashed", None)),
        ("HANG", Stalled.exit_status, 1 + ATTEMPTS, ("crashed", "poison")),
    ],
)
def test_a_poison_note_becomes_a_dead_letter_and_its_batch_mates_go_through(
    kafka, tmp_path, poison, status, deaths, letter
):
    send_around(kafka, f"POISON-{poison}")
    impatient = {"NOTESIEVE_BATCH_TIMEOUT": "3"} if poison == "HANG" else {}
    with Fleet(kafka, tmp_path, **PROMPT, **impatient) as fleet:
        fleet.start()
        fleet.drain()
        assert fleet.stop() == 0
    assert [worker.process.returncode for worker in fleet.ended[:-1]] == [status] * deaths
    assert letters(kafka) == [letter]
    judgement = check(kafka)
    assert (judgement.faults, judgement.results) == ({}, 3)


def test_a_stop_that_follows_a_failed_liveness_check_does_count_against_the_note(kafka, tmp_path):
    kafka.send([note("poison", "POISON-HANG")])
    with Fleet(kafka, tmp_path, NOTESIEVE_BATCH_TIMEOUT="3", NOTESIEVE_SHUTDOWN_TIMEOUT="0.5", **PROMPT) as fleet:
        for _ in range(1 + ATTEMPTS):
            worker = fleet.start()
            wait_for(lambda worker=worker: worker.get("/healthz")[0] == 503 or worker.process.poll())
            fleet.stop()
        fleet.start()
        wait_for(lambda: letters(kafka), "the dead letter", seconds=60)


@pytest.mark.parametrize("tick", ["0.25", "600"], ids=["later", "before-the-first-check"])
def test_a_hang_that_holds_the_interpreters_lock_still_ends_the_process(kafka, tmp_path, tick):
    kafka.send([note("poison", "POISON-SPIN")])
    with Fleet(kafka, tmp_path).spawn(NOTESIEVE_BATCH_TIMEOUT="2", TEST_SECONDS_PER_TICK=tick) as worker:
        assert worker.process.wait(180) == 1
    assert "Timeout" in worker.log


@pytest.mark.parametrize(
    ("broken", "why"),
    [("BACKEND", "the GPU has fallen off the bus"), ("RAISE", "even on a plain test note"), ("KILL", "")],
)
def test_a_fault_of_the_worker_stops_it_and_costs_no_note_however_often_it_restarts(kafka, tmp_path, broken, why):
    send_around(kafka, "Pneumonia.")
    with Fleet(kafka, tmp_path, TEST_BROKEN=broken, **PROMPT) as fleet:
        fleet.start()
        fleet.until(lambda: len(fleet.ended) > 1 + ATTEMPTS)
        assert all(worker.process.returncode and why in worker.log for worker in fleet.ended)
        del fleet.variables["TEST_BROKEN"]
        fleet.drain()
    judgement = check(kafka)
    assert (judgement.faults, judgement.results) == ({}, 4)


def test_too_many_failures_in_a_row_stop_the_worker_and_a_restart_does_not_reset_the_count(kafka, tmp_path):
    kafka.send([note(number, "POISON-RAISE") for number in range(6)], partition=0)
    with Fleet(kafka, tmp_path, NOTESIEVE_MAX_FAILURES="2", NOTESIEVE_BATCH_RECORDS="1", **PROMPT) as fleet:
        fleet.start()
        fleet.until(lambda: len(fleet.ended) > 1 + ATTEMPTS)
        assert all("3 records in a row failed" in worker.log for worker in fleet.ended)
        fleet.variables["TEST_CURED"] = "1"
        fleet.drain()
    assert letters(kafka) == [("processing_failed", "0"), ("processing_failed", "1")]
    assert check(kafka).faults == {}


def test_a_replay_after_the_cure_sends_each_record_once_and_does_not_undo_a_later_edit(kafka, tmp_path, pipeline):
    shared_record = b"\n".join(json.dumps(each).encode() for each in (note("mate"), note("b", "POISON-RAISE")))
    too_large_to_carry = note("large", "POISON-RAISE", ignored="x" * 9000)
    kafka.send([{"note_id": "a", "text": "POISON-RAISE"}], timestamp=int(time.time() - 60) * 1000)
    kafka.send([{"note_id": "a", "text": "Pneumonia."}, shared_record, too_large_to_carry, b"junk"])
    with Fleet(kafka, tmp_path, NOTESIEVE_MAX_RECORD_BYTES="8000") as fleet:
        fleet.start()
        fleet.drain()
        fleet.stop()
    assert notesieve(kafka, "dead-letters").stdout.count("waiting") == 4

    for sent in (3, 0):
        replay = notesieve(kafka, "dead-letters", "replay", "--reason", "processing_failed")
        assert replay.stderr.endswith(f": {sent}.\n")
    drain(kafka, pipeline)
    judgement = check(kafka)
    assert (judgement.faults, judgement.results, judgement.notes) == ({}, 5, 5)
    listed = [json.loads(line) for line in notesieve(kafka, "dead-letters", "--json").stdout.splitlines()]
    assert {letter["note_id"]: letter["replayed"] for letter in listed} == {
        "a": True,
        "b": True,
        "large": True,
        None: False,
    }
    assert [letter["note_id"] for letter in listed if letter["original"] is None] == ["large"]
