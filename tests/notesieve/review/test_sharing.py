"""Several reviewers at the page, and a service or a broker that stalls."""

import os
import signal
import time
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from deploy.kafka.cluster import Cluster
from notesieve.review import dealer, desk
from notesieve.review.feedback import FeedbackWriter
from notesieve.review.ledger import Ledger
from tests.support.kafka import Sandbox, require_launcher
from tests.support.review import audit, feedback

pytestmark = [pytest.mark.kafka, pytest.mark.browser]

EVENTS = [audit(name, passage=("Has ", name, ".")) for name in ("gout", "cough", "fever", "rash", "pain", "acne")]


def test_reviewers_never_share_an_entity_nor_touch_each_others_answers(kafka, serve, visit, monkeypatch):
    def renewal(reviewer):
        with reviewer.page.expect_response("**/api/standing", timeout=60_000):
            reviewer.page.clock.fast_forward(2000)

    paused = SimpleNamespace(seconds=0)
    monkeypatch.setattr(dealer, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + paused.seconds))
    service = serve(kafka, EVENTS)
    day = visit(service, "day")
    first = day.entity
    for paused.seconds in (100, 200):
        renewal(day)
    night = visit(service, "night")
    assert night.entity != first

    day.press("s")
    night.press("s")
    day.press("u")
    expect(day.notice).to_have_text("That one went to another reviewer.")
    assert night.entity == first != day.entity

    night.press("1")
    kafka.send([feedback(first, "wrong_span")], kafka.settings().feedback_topic, key=first)
    service.ledger.catch_up()
    night.press("u")
    expect(night.notice).to_contain_text("their answer stands")
    assert service.written("reviewer") == [(first, "night"), (first, "script")]

    held = day.entity
    service.stop()
    service.start()
    renewal(day)
    night.press("s")
    assert day.entity == held != night.entity


def test_after_a_restart_a_page_is_dealt_nothing_until_the_open_ones_could_renew_their_holds(kafka, monkeypatch):
    kafka.send(EVENTS[:1], kafka.settings().audit_topic)
    ledger = Ledger(kafka.settings())
    ledger.catch_up()
    restarted = desk.Desk(ledger, FeedbackWriter(kafka.settings()))
    meanwhile = SimpleNamespace(
        monotonic=time.monotonic, sleep=lambda _: restarted.standing("gout", desk.Seat("day", "1"))
    )
    monkeypatch.setattr(desk, "time", meanwhile)
    assert restarted.deal(ledger.snapshot().cases, desk.Seat("night", "2"), (), "") is None


def test_an_answer_that_a_stopped_service_never_got_is_not_confirmed_and_then_not_saved(kafka, serve, visit):
    service = serve(kafka, EVENTS)
    nurse = visit(service, "day")
    first = nurse.entity
    service.stop()
    nurse.page.keyboard.press("1")
    expect(nurse.notice).to_contain_text("Not confirmed")
    service.start()
    expect(nurse.notice).to_contain_text("Your answer was not saved")
    assert nurse.entity == first and service.written() == []


def test_with_the_broker_frozen_an_answer_is_not_confirmed_until_it_is_stored(serve, visit, tmp_path, monkeypatch):
    require_launcher()
    with Cluster(tmp_path) as cluster:
        kafka = Sandbox.on(cluster.address())
        service = serve(kafka.create_topics(only=[kafka.values["audit_topic"], kafka.values["feedback_topic"]]), EVENTS)
        nurse = visit(service, "day", viewport={"width": 360, "height": 500})
        first, broker = nurse.entity, cluster.processes[1].pid
        monkeypatch.setattr(desk, "_PATIENCE_SECONDS", 0.1)
        os.kill(broker, signal.SIGSTOP)
        try:
            with nurse.page.expect_response(lambda response: "saving" in response.text(), timeout=60_000):
                nurse.page.keyboard.press("1")
            nurse.page.keyboard.press("4")
            expect(nurse.notice).to_contain_text("Not confirmed")
            expect(nurse.notice).to_be_in_viewport(ratio=1)
        finally:
            os.kill(broker, signal.SIGCONT)
        expect(nurse.notice).to_have_text("Confirmed: your answer was saved.")
        assert nurse.ready().entity != first and service.written("answer") == [(first, "right")]
