"""A quick, seeded selection of the faults. `python -m tests.chaos` runs them all, many times, on three nodes."""

import signal

import psutil
import pytest

from notesieve.consumer.worker.errors import Fenced, Stalled
from tests.chaos import faults
from tests.chaos.checker import check
from tests.chaos.stage import NEWER_PROTOCOL, quick_cluster, staged
from tests.support.faulty_worker import STEPS
from tests.support.kafka import Sandbox, require_launcher
from tests.support.workers import Fleet, note

pytestmark = pytest.mark.kafka


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require_launcher()
    with quick_cluster(tmp_path_factory.mktemp("kafka")) as cluster:
        yield cluster


def assert_exactly_once(stage):
    stage.settle()
    judgement = stage.finish()
    assert judgement.faults == {}
    assert judgement.results == judgement.notes > 0


def kill_at_each(stage, steps):
    for step in steps:
        faults.kill_at(stage, step)
        stage.settle()


def test_a_kill_at_each_step_of_the_transaction_and_at_random_loses_and_doubles_nothing(cluster, tmp_path):
    with staged(cluster, tmp_path) as stage:
        kill_at_each(stage, STEPS)
        faults.kill_at_random(stage)
        assert_exactly_once(stage)


def test_the_same_kills_double_notes_in_at_least_once_mode_and_the_checker_sees_it(cluster, tmp_path):
    with staged(cluster, tmp_path, NOTESIEVE_GUARANTEE="at-least-once") as stage:
        kill_at_each(stage, ("half_produced", "produced"))
        judgement = stage.finish()
    assert judgement.doubled
    assert judgement.half_published
    assert not judgement.lost


@pytest.mark.parametrize("protocol", [{}, NEWER_PROTOCOL], ids=["classic", "consumer"])
def test_scaling_out_and_in_and_a_zombie_lose_and_double_nothing(cluster, tmp_path, protocol):
    with staged(cluster, tmp_path, **protocol) as stage:
        faults.scale_to(stage, 3)
        stage.settle()
        faults.freeze_at(stage, "inferred")
        stage.settle()
        faults.scale_to(stage, 1)
        assert [worker.process.returncode for worker in stage.fleet.ended[-2:]] == [0, 0]
        assert_exactly_once(stage)


# A static member's successor need not wait out the session timeout.
PROMPT = {"NOTESIEVE_KAFKA_CONSUMER_GROUP_INSTANCE_ID": "a"}


@pytest.mark.parametrize("fault", [faults.kill_after_each_assignment, faults.starve_of_memory])
def test_deaths_that_no_note_causes_condemn_none(cluster, tmp_path, fault):
    with staged(cluster, tmp_path, burst=2, **PROMPT) as stage:
        fault(stage)
        assert_exactly_once(stage)


@pytest.mark.parametrize(("kind", "status"), [("SLICES", 0), ("CALL", Stalled.exit_status)])
def test_requested_stops_never_count_against_a_slow_note(cluster, tmp_path, kind, status):
    with staged(cluster, tmp_path, burst=2, **PROMPT) as stage:
        assert set(faults.stop_during_a_slow_note(stage, kind)) == {status}
        assert_exactly_once(stage)


def test_of_two_workers_with_one_transactional_id_the_older_is_fenced(cluster, tmp_path):
    with staged(cluster, tmp_path) as stage:
        faults.start_a_twin(stage)
        assert stage.fleet.ended[-1].process.returncode == Fenced.exit_status
        assert_exactly_once(stage)


def test_a_broker_restarted_and_then_frozen_in_mid_transaction_loses_and_doubles_nothing(cluster, tmp_path):
    with staged(cluster, tmp_path) as stage:
        faults.restart_the_broker(stage)
        stage.settle()
        faults.freeze_the_cluster(stage)
        assert_exactly_once(stage)


def test_readiness_follows_the_broker_from_a_start_without_one_and_liveness_does_not(cluster, tmp_path):
    sandbox = Sandbox.on(cluster.address()).create_topics()
    sandbox.send([note("a")])
    cluster.kill(1)
    with Fleet(sandbox, tmp_path) as fleet:
        worker = fleet.start()
        try:
            fleet.until(lambda: worker.get("/readyz") == (503, "no broker answers\n"))
            assert worker.get("/healthz")[0] == 200
        finally:
            cluster.start()
        fleet.drain()
        fleet.until(lambda: worker.get("/readyz")[0] == 200)
        cluster.processes[1].send_signal(signal.SIGSTOP)
        try:
            fleet.until(lambda: worker.get("/readyz")[0] == 503)
            assert worker.get("/healthz")[0] == 200
        finally:
            cluster.processes[1].send_signal(signal.SIGCONT)
        fleet.until(lambda: worker.get("/readyz")[0] == 200)
    assert check(sandbox).faults == {}


def test_inference_slower_than_the_poll_interval_shrinks_the_batch_and_loses_nothing(cluster, tmp_path):
    sandbox = Sandbox.on(cluster.address()).create_topics(partitions=1)
    sandbox.send([note(number) for number in range(30)])
    slow = {"NOTESIEVE_KAFKA_CONSUMER_MAX_POLL_INTERVAL_MS": "3000", "TEST_SECONDS_PER_NOTE": "0.15"}
    with Fleet(sandbox, tmp_path, **slow) as fleet:
        worker = fleet.start()
        fleet.drain()
        assert worker.logged("partitions_lost")
        assert not fleet.ended
    judgement = check(sandbox)
    assert (judgement.faults, judgement.results) == ({}, 30)


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux, to cap a running process's memory")
def test_a_backlog_larger_than_the_memory_left_to_the_worker_goes_through(cluster, tmp_path):
    sandbox = Sandbox.on(cluster.address()).create_topics(partitions=6)
    padding = " " * 2**19
    with Fleet(sandbox, tmp_path) as fleet:
        worker = fleet.start()
        sandbox.send([note(f"warm-{number}", ignored=padding) for number in range(12)])
        fleet.drain()
        process = psutil.Process(worker.process.pid)
        cap = process.memory_info().data + 150 * 2**20
        process.rlimit(psutil.RLIMIT_DATA, (cap, cap))
        process.suspend()
        for first in range(0, 800, 100):  # 400 MiB
            sandbox.send([note(number, ignored=padding) for number in range(first, first + 100)])
        process.resume()
        fleet.until(lambda: fleet.ended or worker.metric("notesieve_notes_total") == 812)
        assert not fleet.ended
    published = [event["note_id"] for event in sandbox.events(sandbox.settings().strong_topic)]
    assert len(published) == len(set(published)) == 812
