import json

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.review_process import ReviewProcess
from tests.support.review import audit, program

pytestmark = [pytest.mark.kafka, pytest.mark.browser]

PASSWORD = "correct horse battery"
PASSAGES = {
    "markup": ("😀 <img src=x onerror=alert(1)> ", "<b>ER</b>", " &amp;\n</p><script>alert(2)</script>"),
    "plain": ("Seen in the ", "ER", " last night."),
}


@pytest.fixture
def page():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "chromium-browser", "google-chrome"))
        yield browser.new_page(http_credentials={"username": "night shift", "password": PASSWORD})


def test_a_reviewer_answers_skips_and_undoes_by_keyboard_and_sees_verdicts_only_afterwards(kafka, page, tmp_path):
    def press(key):
        page.keyboard.press(key)
        expect(page.locator("#question")).to_have_attribute("aria-busy", "false")

    def shown():
        passage = tuple(page.locator(f"#{part}").text_content() for part in ("before", "entity", "after"))
        return next(name for name in PASSAGES if PASSAGES[name] == passage)

    def written():
        records = kafka.records(kafka.settings().feedback_topic)
        return [(each.key().decode(), each.value() and json.loads(each.value())["answer"]) for each in records]

    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    with ReviewProcess(tmp_path / "review", kafka.environment | {"NOTESIEVE_REVIEW_PASSWORD": PASSWORD}) as service:
        events = [audit(name, "weak", passage, "biomarker") for name, passage in PASSAGES.items()]
        page.goto(service.url)
        expect(page.get_by_text("Nothing to review")).to_be_visible()
        with page.expect_response(lambda response: "passage" in response.text(), timeout=60_000) as dealt:
            kafka.send(events, kafka.settings().audit_topic)
        assert set(dealt.value.json()["case"]) == {"id", "label", "feed", "passage"}
        expect(page.locator("#entity")).to_be_visible()
        expect(page.locator("#reviewer")).to_have_value("night shift")

        first = shown()
        press("s")
        expect(page.locator("#entity")).to_be_visible()
        second = shown()
        assert first != second and page.locator("#passage *").count() == 3
        press("u")
        assert shown() == first and page.locator("#reveal").is_hidden() and written() == []

        press("4")
        assert shown() == second
        expect(page.locator("#verdict")).to_have_text("weak")
        expect(page.locator("#reasons")).to_contain_text("a probability of 40%")
        press("u")
        assert shown() == first and page.locator("#reveal").is_hidden()
        press("2")
        assert written() == [(first, "not_an_entity"), (first, None), (first, "wrong_span")]
        expect(page.locator("#weak")).to_contain_text("0.0%")

    press("1")  # the service is gone
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    assert shown() == second and errors == []
