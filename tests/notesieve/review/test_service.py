import time
from contextlib import contextmanager
from datetime import datetime, timedelta

import httpx
import pytest
from confluent_kafka import TopicPartition
from fastapi.testclient import TestClient

from benchmarks.review_process import ReviewProcess
from benchmarks.worker_process import total
from notesieve.review import ledger as ledger_module
from notesieve.review.app import create_app
from notesieve.review.feedback import FeedbackWriter
from notesieve.review.guard import MOST_BODY_BYTES, choose_password
from notesieve.review.ledger import Ledger
from notesieve.shared.errors import ConfigError
from notesieve.shared.kafka import create_admin
from tests.support.commands import finished
from tests.support.kafka import wait_for
from tests.support.review import audit, feedback

pytestmark = pytest.mark.kafka
PASSWORD = "a long pass: ünusual"


def ledger_of(kafka, since=None):
    ledger = Ledger(kafka.settings(), since)
    ledger.catch_up()
    return ledger


def client_of(kafka, password=None):
    kafka.send([audit("e1")], kafka.settings().audit_topic)
    app = create_app(ledger_of(kafka), FeedbackWriter(kafka.settings()), password)
    return TestClient(app, base_url="http://127.0.0.1:8080")


def test_figures_follow_both_topics_and_their_retention_and_are_the_same_after_a_restart(kafka, tmp_path):
    @contextmanager
    def service(name):
        with ReviewProcess(tmp_path / name, kafka.environment) as process:
            yield lambda: httpx.get(process.url + "metrics", timeout=60, trust_env=False).text
            process.process.terminate()
            assert process.process.wait(60) == 0
            assert "SECRET" not in process.log

    settings, dosed = kafka.settings(), {"attributes": [{"name": "dose", "value": "SECRET"}]}
    admin = create_admin(settings)
    wrong_dose = feedback("s0", facts=[{"kind": "attribute", "name": "dose", "right": False}])
    kafka.send([wrong_dose, feedback("s1"), feedback("w0"), feedback("unknown")], settings.feedback_topic)
    with service("first") as metrics:
        assert "notesieve_audited" not in metrics()
        kafka.send([audit("expired", bundle="b0")], settings.audit_topic)
        wait_for(lambda: 'bundle="b0"' in metrics())
        [deletion] = admin.delete_records([TopicPartition(settings.audit_topic, 0, 1)]).values()
        deletion.result(60)
        events = [audit("s0", entity=dosed), audit("s1"), audit("s1"), audit("w0", "weak"), audit("other", bundle="b2")]
        kafka.send([b"SECRET \xff", *events], settings.audit_topic)
        kafka.send([feedback("s1", "SECRET"), feedback("s1", "wrong_label")], settings.feedback_topic)
        wait_for(lambda: 'bundle="b2"' in (text := metrics()) and 'verdict="strong"} 0.5\n' in text)
        wait_for(lambda: 'bundle="b0"' not in metrics(), "the deleted event to be forgotten", 60)
        before = metrics()
    assert 'notesieve_audited_fact_reviews{bundle="b1",kind="attribute",name="dose"} 1.0' in before
    assert 'notesieve_audited_overall_fact_precision{bundle="b1",kind="attribute"} 0.0' in before
    assert "SECRET" not in before
    assert total(before, "notesieve_audited_precision", label="problem", verdict="strong", bundle="b1") == 0.5
    assert total(before, "notesieve_audited_true_positives_lost", bundle="b1") == pytest.approx(20 / 120)
    assert total(before, "notesieve_audited_reviews") == total(before, "notesieve_audited_feed_reviews") == 3
    assert total(before, "notesieve_review_unreadable_total") == 2
    with service("second") as metrics:
        assert metrics() == before


def test_an_older_answer_read_again_does_not_replace_a_newer_one(kafka):
    settings = kafka.settings()
    kafka.send([audit("e1")], settings.audit_topic)
    kafka.send([feedback("e1"), feedback("e1", "not_an_entity")], settings.feedback_topic)
    ledger = ledger_of(kafka)
    ledger.apply(kafka.records(settings.feedback_topic)[0])
    assert ledger.answer("e1").answer == "not_an_entity"


def test_old_erased_and_surplus_audit_events_are_dropped(kafka, monkeypatch):
    monkeypatch.setattr(ledger_module, "MOST_CASES", 3)
    topic = kafka.settings().audit_topic
    kafka.send([audit("surplus"), audit("erased"), audit("kept")], topic)
    kafka.send([audit("old")], topic, timestamp=round(1000 * (time.time() - 2 * 86_400)))
    kafka.send([None], topic, key=b"erased")
    assert [case.id for case in ledger_of(kafka, datetime.now() - timedelta(days=1)).snapshot().cases] == ["kept"]


def test_requests_from_other_sites_and_bad_ones_write_nothing(kafka):
    client, given = client_of(kafka), {"entity_id": "e1", "answer": "right"}
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Sec-Fetch-Site": "same-site"},
        {"Content-Type": "text/plain"},
        {"Host": "rebound.example:8080", "Sec-Fetch-Site": "same-origin"},
    ):
        for path in ("/api/answer", "/api/next"):
            assert client.post(path, json=given, headers=headers).status_code == 403, headers
    invalid = client.post("/api/answer", json=given | {"answer": "SECRET"})
    assert invalid.status_code == 422 and "SECRET" not in invalid.text
    assert client.post("/api/answer", json=given | {"entity_id": "e2"}).status_code == 404
    assert client.post("/api/answer", json=given | {"reviewer": "x" * MOST_BODY_BYTES}).status_code == 413
    assert kafka.records(kafka.settings().feedback_topic) == []


def test_nobody_replaces_or_withdraws_the_answer_of_another_name_or_another_page(kafka):
    client, mine = client_of(kafka), {"entity_id": "e1", "answer": "right", "reviewer": "day", "page": "1"}
    assert client.post("/api/answer", json=mine).json()["standing"] == "saved"
    restarted = client_of(kafka)
    for service, other in (
        (client, {"page": "2"}),
        (client, {"reviewer": "night"}),
        (restarted, {"reviewer": "night"}),
    ):
        assert {service.post(path, json=mine | other).status_code for path in ("/api/answer", "/api/undo")} == {409}
        assert service.post("/api/standing", json=mine | other).json() == {"standing": "answered"}
    assert len(kafka.records(kafka.settings().feedback_topic)) == 1
    assert restarted.post("/api/undo", json=mine).json() == {"standing": "open"}


def test_a_script_gets_the_released_replies_and_with_no_name_withdraws_only_a_scripts_answer(kafka):
    client, given = client_of(kafka), {"entity_id": "e1", "answer": "right", "reviewer": "script"}
    dealt = client.post("/api/next", json={}).json()
    assert dealt["case"]["passage"] == ["Treated for ", "pneumonia", " in May."]
    assert [dealt[name] for name in ("waiting", "login", "bundles", "feeds")] == [1, None, ["b1"], ["lab"]]
    assert client.post("/api/answer", json=given).json()["verdict"] == "strong"
    assert client.post("/api/next", json={"feed": "lab"}).json()["figures"]["precision"]["strong"]["value"] == 1
    assert client.post("/api/undo", json={"entity_id": "e1"}).json() == {"standing": "open"}
    assert client.post("/api/answer", json=given | {"page": "1"}).status_code == 200
    assert client.post("/api/undo", json={"entity_id": "e1"}).status_code == 409


def test_a_correction_or_facts_that_do_not_fit_the_entity_are_refused(kafka):
    client, found = client_of(kafka), {"label": "problem", "start": 12, "end": 21}
    for given in (
        {"answer": "right", "correction": found | {"end": 20}},
        {"answer": "right", "facts": [True]},
        *(
            {"answer": "wrong_span", "correction": found | change}
            for change in ({}, {"label": "SECRET"}, {"start": -1}, {"end": 30}, {"end": 12}, {"start": 11, "end": 12})
        ),
    ):
        refused = client.post("/api/answer", json={"entity_id": "e1", **given})
        assert refused.status_code == 422 and "SECRET" not in refused.text, given
    assert kafka.records(kafka.settings().feedback_topic) == []


def test_with_a_password_only_metrics_are_open_and_the_login_names_the_reviewer(kafka):
    client, given = client_of(kafka, PASSWORD), {"entity_id": "e1", "answer": "right", "reviewer": "typed"}
    assert [client.get(path).status_code for path in ("/", "/metrics", "/healthz")] == [401, 200, 200]
    for login in (None, ("night shift", "wrong"), ("", PASSWORD)):
        assert client.post("/api/next", json={}, auth=login).status_code == 401
    assert client.get("/", headers={"Authorization": "Basic a"}).status_code == 401
    assert client.post("/api/answer", json=given, auth=("night shift", PASSWORD)).status_code == 200
    assert [event["reviewer"] for event in kafka.events(kafka.settings().feedback_topic)] == ["night shift"]


def test_with_no_password_it_refuses_to_listen_beyond_loopback(nowhere):
    outcome = finished("review", "--host", "0.0.0.0", environment=nowhere.environment)
    assert outcome.returncode == 2 and "only with a password" in outcome.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_password_file_reads_alike_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "password").write_bytes(f"{PASSWORD}\r\n".encode(encoding))
    assert choose_password("0.0.0.0", None, tmp_path / "password") == PASSWORD


def test_an_empty_password_file_is_refused(tmp_path):
    (tmp_path / "password").touch()
    with pytest.raises(ConfigError, match="at least 12"):
        choose_password("0.0.0.0", None, tmp_path / "password")
