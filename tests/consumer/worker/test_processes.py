import signal
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from benchmarks.worker_process import total
from notesieve.consumer.pool import sizes
from notesieve.consumer.worker.pace import Pace
from notesieve.consumer.worker.quarantine import ATTEMPTS
from notesieve.shared.settings import Settings
from tests.chaos.checker import check
from tests.support.kafka import wait_for
from tests.support.workers import Fleet, drain, note

POOLED = {"NOTESIEVE_PROCESSES": "2", "NOTESIEVE_KAFKA_CONSUMER_GROUP_INSTANCE_ID": "a"}


def children_of(worker):
    return psutil.Process(worker.process.pid).children()


def have_ended(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


@pytest.mark.kafka
def test_children_change_no_byte_of_any_record_nor_their_order_nor_the_counts(kafka, pipeline, monkeypatch):
    monkeypatch.setattr(sizes, "_LEAST_CHARACTERS", 1)
    notes = [note(n, f"Day {n}: 🙂 tamoxifen 20 mg for pneumonia. HER2 is positive. " * (1 + n)) for n in range(12)]
    kafka.send(
        [*notes, b"junk", note("large", metadata={"x": "x" * 21_000}), note("gone", status="retracted")], partition=0
    )
    settings, options = kafka.settings(), {"audit_strong_rate": 0.3, "max_record_bytes": 20_000}
    topics = (settings.strong_topic, settings.weak_topic, settings.audit_topic, settings.dead_topic)

    def published():
        return [[(record.key(), record.value()) for record in kafka.records(topic)] for topic in topics]

    pooled_metrics = drain(kafka, pipeline, processes=2, **options)
    pooled = published()
    alone_metrics = drain(replace(kafka, group=f"{settings.group}-alone"), pipeline, processes=1, **options)
    assert 0 not in map(len, pooled)
    assert published() == [records * 2 for records in pooled]
    for name in ("entities", "entities_with_fact", "tokens", "notes", "audit_events", "dead_letters"):
        assert total(pooled_metrics, f"notesieve_{name}_total") == total(alone_metrics, f"notesieve_{name}_total") > 0


@pytest.mark.kafka
def test_notes_that_raise_in_a_child_or_kill_it_become_dead_letters(kafka, tmp_path):
    kafka.send([note("before"), note("kills", "POISON-KILL"), note("after")], partition=0)
    with Fleet(kafka, tmp_path, **POOLED) as fleet:
        fleet.start()
        fleet.drain()
        kafka.send([note("mate"), note("raises", "POISON-RAISE"), note("other")], partition=0)
        fleet.drain()
    assert [worker.process.returncode for worker in fleet.ended] == [1, *[-9] * ATTEMPTS]
    assert "a child process was killed" in fleet.ended[0].log
    assert "POISON" not in fleet.logs
    letters = [(letter["reason"], letter["note_id"]) for letter in kafka.events(kafka.settings().dead_topic)]
    assert letters == [("crashed", "kills"), ("processing_failed", "raises")]
    judgement = check(kafka)
    assert (judgement.faults, judgement.results) == ({}, 4)


@pytest.mark.kafka
def test_a_swap_replaces_the_children_and_sigterm_to_all_is_a_clean_stop(kafka, tmp_path):
    with Fleet(kafka, tmp_path, **POOLED) as fleet:
        worker = fleet.start()
        fleet.until(lambda: worker.logged("bundle_serving"))
        old = children_of(worker)
        worker.process.send_signal(signal.SIGHUP)
        fleet.until(lambda: len(worker.logged("bundle_serving")) == 2)
        new = children_of(worker)
        assert len(old) == len(new) == 2
        assert have_ended(old)
        for child in new:
            child.terminate()
        kafka.send([note(number) for number in range(8)], partition=0)
        fleet.drain()
        assert fleet.stop() == 0
    assert fleet.ended == [worker]
    assert have_ended(new)
    assert check(kafka).results == 8


@pytest.mark.kafka
def test_a_killed_worker_leaves_no_child_even_one_that_hangs(kafka, tmp_path):
    kafka.send([note("a", "POISON-SPIN"), note("b")], partition=0)
    with Fleet(kafka, tmp_path, **POOLED).spawn() as worker:
        wait_for(lambda: worker.logged("bundle_serving"))
        loaded = {child: child.cpu_times().user for child in children_of(worker)}
        wait_for(lambda: any(child.cpu_times().user > seconds + 0.3 for child, seconds in loaded.items()), "the hang")
    wait_for(lambda: have_ended(loaded), "the children to end", seconds=30)


def test_a_default_batch_grows_with_the_processes_and_a_given_one_does_not():
    records = Settings().batch_records
    assert not Pace(Settings(), processes=4).is_full(records, size=0)
    assert Pace(Settings(), processes=4).is_full(4 * records, size=0)
    assert Pace(Settings(batch_records=records), processes=4).is_full(records, size=0)
