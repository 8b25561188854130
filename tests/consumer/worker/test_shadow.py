"""`worker --shadow`, beside production on Apache Kafka and under a real Prometheus."""

import json
import re
from contextlib import ExitStack

import pytest
import yaml
from prometheus_client import generate_latest

from benchmarks.prometheus_process import RULE_FILES, running_prometheus
from benchmarks.worker_process import NOTESIEVE, WorkerProcess, total
from deploy.grafana.dashboard import DASHBOARD_FILE
from notesieve.consumer.metrics import Metrics
from notesieve.consumer.worker import running
from notesieve.consumer.worker.replay import replay
from notesieve.consumer.worker.start import prepare_start
from notesieve.shared.errors import ConfigError
from notesieve.shared.kafka import create_admin
from notesieve.shared.settings import Settings
from notesieve.shared.shadow import shadow_settings, written_topics
from notesieve.shared.sources import load_settings
from notesieve.shared.topics import delete_shadow, ensure_topics
from tests.support.kafka import wait_for
from tests.support.review import program
from tests.support.workers import QUICK, drain, note, notesieve


@pytest.fixture
def shadow(kafka):
    """The settings that the shadow `next` derives for itself."""
    settings = shadow_settings(kafka.settings(), "next")
    yield settings
    admin = create_admin(settings)
    for deleted in admin.delete_topics(list(written_topics(settings))).values():
        deleted.exception()


def note_ids(kafka, topic, at_least=0):
    return sorted(event["note_id"] for event in kafka.events(topic, at_least=at_least))


@pytest.mark.kafka
def test_a_shadow_runs_with_production_s_very_settings_and_leaves_its_topics_alone(kafka, shadow, tmp_path):
    production = kafka.settings()
    variables = kafka.environment | QUICK | {"NOTESIEVE_WORKER_ID": "a"}
    variables |= {"NOTESIEVE_AUDIT_STRONG_RATE": "1", "NOTESIEVE_AUDIT_WEAK_RATE": "1"}
    kafka.send([note("earlier")])
    with ExitStack() as stack:
        live = stack.enter_context(WorkerProcess(tmp_path / "live", variables))
        variables["NOTESIEVE_METRICS_PORT"] = str(wait_for(lambda: live.logged("starting"))[0]["metrics_port"])
        command = (*NOTESIEVE, "worker", "--shadow", "next")
        beside = stack.enter_context(WorkerProcess(tmp_path / "shadow", variables, command))
        wait_for(lambda: beside.process.poll() or beside.get("/readyz")[0] == 200, "the shadow to be ready")
        assert beside.process.poll() is None, beside.log
        kafka.send([b"\0not a note", note("live")], partition=0)
        assert note_ids(kafka, shadow.weak_topic, at_least=1) == note_ids(kafka, shadow.strong_topic) == ["live"]
        assert note_ids(kafka, production.strong_topic, at_least=2) == ["earlier", "live"]

        running_still = notesieve(kafka, "topics", "--shadow", "next", "--delete")
        assert running_still.returncode == 2 and "stop them first" in running_still.stderr
        assert live.process.poll() is None and beside.process.poll() is None

    assert len(kafka.records(production.dead_topic)) == len(kafka.records(shadow.dead_topic)) == 1
    entities = [
        e["id"] for event in kafka.events(production.strong_topic, production.weak_topic) for e in event["entities"]
    ]
    assert sorted(event["entity"]["id"] for event in kafka.events(production.audit_topic)) == sorted(entities)
    compared = json.loads(notesieve(kafka, "compare", "production", "next", "--json").stdout)
    assert (compared["notes"]["compared"], compared["notes"]["only_before"]) == (1, 1)
    assert compared["total"]["same"] == len(entities) / 2 > 0


@pytest.mark.kafka
def test_a_shadow_passes_over_production_s_replay_of_a_record_that_it_has_read(kafka, shadow, pipeline):
    kafka.send([b"\0not a note"], partition=0)
    drain(kafka, pipeline)
    assert replay(kafka.settings()).sent == 1
    kafka.send([note("last")], partition=0)
    with running(kafka.settings(shadow="next", since="2020-01-01", shutdown_timeout=120), pipeline) as thread:
        wait_for(lambda: thread.check() or thread.worker.health.why_not_ready() is None)
        assert note_ids(kafka, shadow.strong_topic, at_least=1) == ["last"]
    assert len(kafka.records(shadow.dead_topic)) == 1
    metrics = generate_latest(thread.worker.metrics.registry).decode()
    assert total(metrics, "notesieve_shadow_notes_total", outcome="skipped") == 1


@pytest.mark.kafka
def test_a_shadow_s_topics_are_laid_out_as_the_notes_topic_and_are_deleted_with_its_group(bare_kafka):
    production = bare_kafka.settings()
    bare_kafka.create_topics(partitions=3, config={production.notes_topic: {"retention.ms": 2 * 86_400_000}})
    shadow = shadow_settings(production, "next")
    prepare_start(shadow, cancelled=lambda: False)
    states = ensure_topics(shadow, None, written_topics(shadow))
    assert [(state.partitions, state.retention_days) for state in states] == [(3, 2), (3, 2), (1, 2)]
    assert sorted(delete_shadow(shadow)) == sorted([shadow.group, *written_topics(shadow)])
    assert [state.problem for state in ensure_topics(production, None)] == [None] * 6


@pytest.mark.kafka
def test_an_administrator_can_make_a_shadow_s_topics_and_delete_no_others(kafka, shadow):
    made = notesieve(kafka, "topics", "--shadow", "next", "--partitions", "1")
    assert [line.split()[:2] for line in made.stdout.splitlines()] == [[t, "created"] for t in written_topics(shadow)]
    refused = notesieve(kafka, "topics", "--delete")
    assert refused.returncode == 2 and "only for a shadow" in refused.stderr


@pytest.mark.kafka
@pytest.mark.prometheus
@pytest.mark.usefixtures("shadow")
def test_a_busy_shadow_gives_the_rules_no_figure_and_does_not_hide_that_no_worker_is_ready(kafka, tmp_path):
    program("prometheus")
    kafka.send([*[b"\0not a note"] * 20, *map(note, range(40))])
    command = (*NOTESIEVE, "worker", "--shadow", "next", "--since", "2020-01-01")
    with WorkerProcess(tmp_path / "shadow", kafka.environment | QUICK, command) as worker:
        port = wait_for(lambda: worker.logged("starting"))[0]["metrics_port"]
        wait_for(lambda: worker.metric("notesieve_shadow_notes_total") == 60, "the shadow to catch up")
        with running_prometheus(tmp_path / "prometheus", [port], speed=20) as prometheus:
            wait_for(
                lambda: prometheus.query('ALERTS{alertname="NotesieveNoWorker", alertstate="firing"}'), "the alert"
            )
            assert prometheus.query("notesieve_shadow_ready == 1")
            assert {labels["alertname"] for labels, _ in prometheus.query("ALERTS")} == {"NotesieveNoWorker"}
            names = prometheus.get("label/__name__/values")
    assert [name for name in names if not re.match("notesieve_shadow_|scrape_|up$|ALERTS", name)] == []


def test_no_rule_or_panel_names_a_metric_of_a_shadow():
    exposed = set(
        re.findall(r"^# TYPE (\w+)", generate_latest(Metrics(is_shadow=True).registry).decode(), re.MULTILINE)
    )
    rules = [
        rule["expr"]
        for path in RULE_FILES
        for group in yaml.safe_load(path.read_text())["groups"]
        for rule in group["rules"]
    ]
    queries = " ".join([*rules, DASHBOARD_FILE.read_text()])
    assert "notesieve_shadow_ready" in exposed and "__name__" not in queries
    assert [name for name in exposed if name in queries] == []


def test_a_shadow_leaves_the_default_port_to_production_but_keeps_it_in_a_container():
    assert shadow_settings(Settings(), "next").metrics_port == 0
    assert shadow_settings(Settings(metrics_host="0.0.0.0"), "next").metrics_port == Settings().metrics_port


@pytest.mark.parametrize("name", ["", "production", "v1.2", "a b", "x" * 41])
def test_a_name_that_could_be_taken_for_another_run_is_refused(name):
    with pytest.raises(ConfigError, match="setting shadow: give a name"):
        load_settings({"shadow": name}, environment={})
