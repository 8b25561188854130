import json
import os
import signal
import socket

import pytest

from benchmarks.worker_process import ROOT
from deploy.kafka.cluster import free_ports
from notesieve.consumer.worker.errors import Stalled
from tests.chaos.checker import check
from tests.support.bundles import write_variant
from tests.support.kafka import wait_for
from tests.support.workers import Fleet, note, notesieve


@pytest.mark.parametrize(
    ("arguments", "variables", "status", "cause"),
    [
        ([], {"NOTESIEVE_GROPU": "x"}, 2, "did you mean NOTESIEVE_GROUP?"),
        (["--batch-records", "0"], {}, 2, "batch_records"),
        (["-X", "isolation.level=read_uncommitted"], {}, 2, "isolation.level can't be changed"),
        (["-X", "sesion.timeout.ms=1"], {}, 2, "sesion.timeout.ms"),
        (["--bundle", "no-such-folder"], {}, 2, "is not a bundle"),
        (["--broker-timeout", "1"], {}, 3, "no broker at"),
    ],
)
def test_a_worker_that_cannot_start_ends_with_one_clear_line_and_its_status(
    nowhere, arguments, variables, status, cause
):
    outcome = notesieve(nowhere, "worker", "--metrics-port", "0", "--log-level", "error", *arguments, **variables)
    [line] = [line for line in outcome.stderr.splitlines() if '"kafka_client"' not in line]
    assert outcome.returncode == status
    assert cause in line


def test_a_metrics_port_in_use_is_a_configuration_error(nowhere):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = notesieve(nowhere, "worker", "--metrics-port", str(taken.getsockname()[1]))
    assert outcome.returncode == 2
    assert "its own metrics_port" in outcome.stderr


def test_sigterm_while_waiting_for_a_broker_is_a_clean_stop(nowhere, tmp_path):
    with Fleet(nowhere, tmp_path) as fleet:
        worker = fleet.start()
        fleet.until(lambda: worker.logged("bundle_serving"))
        assert fleet.stop() == 0


def test_sigterm_while_the_bundle_loads_is_a_clean_stop_however_long_that_takes(nowhere, tmp_path):
    with Fleet(nowhere, tmp_path, TEST_SECONDS_TO_LOAD="600", NOTESIEVE_SHUTDOWN_TIMEOUT="1") as fleet:
        worker = fleet.start()
        fleet.until(lambda: worker.logged("starting"))
        assert fleet.stop() == 0


def test_sigterm_while_the_worker_is_imported_is_a_clean_stop(nowhere, tmp_path):
    (tmp_path / "numpy.py").write_text("import os, signal, time; os.kill(os.getpid(), signal.SIGTERM); time.sleep(60)")
    assert notesieve(nowhere, "worker", PYTHONPATH=f"{tmp_path}{os.pathsep}{ROOT}").returncode == 0


@pytest.mark.kafka
def test_sigterm_lets_the_batch_in_hand_commit_and_every_log_line_is_json(kafka, tmp_path):
    kafka.send([note("a")])
    [port] = free_ports(1)
    with Fleet(kafka, tmp_path).spawn(NOTESIEVE_WORKER_ID=None, NOTESIEVE_METRICS_PORT=str(port)) as worker:
        (worker.folder / "trigger").write_text("inferred SIGTERM")
        assert worker.process.wait(180) == 0
    assert check(kafka).results == 1
    lines = [json.loads(line) for line in worker.log.splitlines()]
    assert lines[0]["worker"] == f"{socket.gethostname()}-{port}"
    assert lines[-1]["event"] == "stopped"


@pytest.mark.kafka
def test_a_stalled_loop_fails_liveness_and_cannot_hold_up_a_shutdown(kafka, tmp_path):
    with Fleet(kafka, tmp_path, NOTESIEVE_BATCH_TIMEOUT="10", NOTESIEVE_SHUTDOWN_TIMEOUT="0.1") as fleet:
        worker = fleet.start()
        wait_for(lambda: worker.get("/readyz") == worker.get("/healthz") == (200, "ok\n"))
        kafka.send([note("a", "POISON-HANG")])
        wait_for(lambda: worker.get("/healthz")[0] == 503)
        assert fleet.stop() == Stalled.exit_status
    assert "could not stop within" in worker.log


@pytest.mark.kafka
def test_a_kafka_call_that_ignores_its_timeout_ends_the_worker_long_before_a_hung_batch_would(kafka, tmp_path):
    kafka.send([note("a")])
    with Fleet(kafka, tmp_path).spawn() as worker:
        (worker.folder / "trigger").write_text("produced HANG")
        assert worker.process.wait(180) == Stalled.exit_status
    assert "the Kafka client is stuck" in worker.log


@pytest.mark.kafka
def test_a_changed_folder_or_sighup_swaps_the_bundle_and_a_bad_one_is_refused(kafka, tmp_path):
    ids = {
        name: write_variant(tmp_path / name, budget) for name, budget in (("old", 0.01), ("new", 0.02), ("bad", 0.03))
    }
    (tmp_path / "bad" / "tree.json").write_text("{")
    current = tmp_path / "current"

    def point_at(name):
        (tmp_path / "next").symlink_to(tmp_path / name)
        (tmp_path / "next").replace(current)

    def serve(name):
        kafka.send([note(name)])
        fleet.drain()

    point_at("old")
    with Fleet(kafka, tmp_path, NOTESIEVE_BUNDLE=str(current)) as fleet:
        worker = fleet.start()
        serve("first")
        point_at("bad")
        fleet.until(lambda: worker.metric("notesieve_bundle_reloads_total", outcome="refused") == 1)
        serve("second")
        point_at("new")
        kafka.send([note(f"during-{number}") for number in range(20)])
        fleet.until(lambda: worker.metric("notesieve_bundle_info", bundle=ids["new"]))
        serve("third")
        worker.process.send_signal(signal.SIGHUP)
        fleet.until(lambda: len(worker.logged("bundle_serving")) == 3)
        assert worker.metric("notesieve_bundle_info") == 1
        assert not fleet.ended
    assert "tree.json" in worker.logged("bundle_refused")[0]["message"]
    made_by = {event["note_id"]: event["bundle"] for event in kafka.events(kafka.settings().strong_topic)}
    assert [made_by[name] for name in ("first", "second", "third")] == [ids["old"], ids["old"], ids["new"]]
    assert check(kafka).faults == {}
