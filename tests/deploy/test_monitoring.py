import json
import math
import re
import subprocess

import pytest
import yaml

from benchmarks.prometheus_process import RULE_FILES, running_prometheus
from benchmarks.review_process import ReviewProcess
from benchmarks.worker_process import ROOT
from deploy.grafana.dashboard import DASHBOARD_FILE, dashboard_json
from tests.support.kafka import wait_for
from tests.support.review import feedback, program
from tests.support.sinks import Sinks
from tests.support.workers import Fleet, note

RULES = ROOT / "deploy" / "prometheus"
VARIABLES = {"$feed": "lab", "$window": "6h", "$__rate_interval": "10m"}


@pytest.mark.prometheus
@pytest.mark.parametrize("command", ["check config prometheus.yml", "test rules recording_test.yml alerts_test.yml"])
def test_promtool_accepts_the_settings_and_passes_the_rules_tests(command):
    outcome = subprocess.run([program("promtool"), *command.split()], cwd=RULES, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr


def test_every_alert_has_a_runbook_entry_and_a_unit_test():
    runbook, tests = (ROOT / "docs" / "runbook.md").read_text(), (RULES / "alerts_test.yml").read_text()
    alerts = [rule for group in yaml.safe_load(RULE_FILES[1].read_text())["groups"] for rule in group["rules"]]
    assert [rule["alert"] for rule in alerts] == re.findall(r"^## (Notesieve\w+)", runbook, re.MULTILINE)
    for rule in alerts:
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{rule['alert'].lower()}"
        assert f'alertname="{rule["alert"]}"' in tests


def test_the_committed_dashboard_is_the_generated_one():
    assert DASHBOARD_FILE.read_text() == dashboard_json(), "run: python -m deploy.grafana"


@pytest.mark.kafka
@pytest.mark.prometheus
def test_with_a_real_worker_and_review_service_every_query_of_every_panel_gets_data(kafka, invented_rows, tmp_path):
    program("prometheus")
    panels = json.loads(DASHBOARD_FILE.read_text())["panels"]
    queries = {target["expr"] for panel in panels for target in panel.get("targets", ())}
    empty = {re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], query) for query in queries}
    settings = kafka.settings()
    variables = {"NOTESIEVE_FEEDS": "lab", "NOTESIEVE_AUDIT_STRONG_RATE": "0.2", "NOTESIEVE_AUDIT_WEAK_RATE": "1"}
    with (
        Fleet(kafka, tmp_path, **variables) as fleet,
        ReviewProcess(tmp_path / "review", kafka.environment) as review,
        Sinks(kafka, tmp_path, f"sqlite:///{tmp_path}/notes.db") as sinks,
    ):
        worker = fleet.start()
        fleet.until(lambda: worker.partitions, "the worker to start")
        sinks.until(sinks.all_have_partitions, "the sink to start")
        ports = [*(each.logged("starting")[0]["metrics_port"] for each in (worker, *sinks.live)), review.port]
        with running_prometheus(tmp_path / "prometheus", ports, speed=10) as prometheus:
            for batch in (invented_rows[:10], invented_rows[10:20]):  # a rate needs a scrape between two counts
                kafka.send([b"\x00not a note", *(note(row["note_id"], row["text"], source="lab") for row in batch)])
                fleet.drain()
                wait_for(lambda: prometheus.query("notesieve_batch_size_count > 0"), "a scrape")
            sampled = kafka.events(settings.audit_topic)
            facts = [{"kind": "concept", "name": "MeSH", "right": True}]
            kafka.send([feedback(event["entity"]["id"], facts=facts) for event in sampled], settings.feedback_topic)

            def all_have_data():
                empty.difference_update([q for q in empty if any(math.isfinite(v) for _, v in prometheus.query(q))])
                return not empty

            try:
                wait_for(all_have_data, "data", seconds=90)
            finally:
                assert empty == set()
            rules = [rule for group in prometheus.get("rules")["groups"] for rule in group["rules"]]
            assert [rule["name"] for rule in rules if rule["health"] != "ok"] == []

            # An alert on a misspelt metric passes its unit test and never fires.
            named = set(re.findall(r"notesieve[_:][\w:]+", " ".join(rule["query"] for rule in rules)))
            assert named - set(prometheus.get("label/__name__/values")) == set()
