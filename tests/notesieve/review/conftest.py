"""The review service in a thread, and reviewers at a real browser."""

import json
import socket
import threading
from pathlib import Path

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from notesieve.review import desk
from notesieve.review.app import create_app
from notesieve.review.feedback import FeedbackWriter
from notesieve.review.ledger import Ledger
from tests.support.review import program

SCRIPT = Path(desk.__file__).with_name("static") / "review.js"
HURRIED_SCRIPT = SCRIPT.read_text("utf-8").replace("pause(GLANCE_MILLISECONDS)", "null")


class Service:
    def __init__(self, kafka, events, password):
        self.kafka, self.password, self.port = kafka, password, 0
        kafka.send(events, kafka.settings().audit_topic)
        self.start()

    def start(self):
        self.ledger = Ledger(self.kafka.settings())
        self.ledger.catch_up()
        app = create_app(self.ledger, FeedbackWriter(self.kafka.settings()), self.password)
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()

    def stop(self):
        self._server.should_exit = True
        self._thread.join()

    def written(self, *fields):
        """Each record's key, with these fields of its event, or with None if it withdraws one."""
        records = self.kafka.records(self.kafka.settings().feedback_topic)
        events = ((record.key().decode(), record.value() and json.loads(record.value())) for record in records)
        return [(key, *(event[name] for name in fields)) if event else (key, None) for key, event in events]


class Reviewer:
    def __init__(self, page):
        self.page, self.notice = page, page.get_by_role("alert")

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def ready(self):
        expect(self["#desk"]).to_have_attribute("aria-busy", "false")
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.ready()

    @property
    def entity(self):
        return self["#entity"].text_content()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium", "chromium-browser", "google-chrome"))


@pytest.fixture
def serve(monkeypatch):
    """Starts a service with these audit events."""
    monkeypatch.setattr(desk, "_RECLAIM_SECONDS", 0)
    services = []

    def start(kafka, events, password=None):
        services.append(Service(kafka, events, password))
        return services[-1]

    yield start
    for service in services:
        service.stop()


@pytest.fixture
def visit(serve, browser):
    """Opens the page as on a first visit, and gives the name if there is one. No script on it may fail."""
    pages, errors = [], []

    def open_page(service, name=None, hurried=True, **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: errors.append(error))
        page.clock.install()
        if hurried:  # the page would pause after each entity, for a glance at it
            page.route("**/review.js", lambda route: route.fulfill(body=HURRIED_SCRIPT, content_type="text/javascript"))
        page.goto(f"http://127.0.0.1:{service.port}/")
        if name:
            expect(page.get_by_label("Your name")).to_be_focused()
            page.keyboard.type(f"{name}\n")
        return Reviewer(page).ready()

    yield open_page
    for page in pages:
        page.context.close()
    assert errors == []
