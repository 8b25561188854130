"""One reviewer at the page."""

import pytest
from playwright.sync_api import expect

from tests.support.review import audit, feedback

pytestmark = [pytest.mark.kafka, pytest.mark.browser]

PASSWORD = "correct horse battery"
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
MARKUP = ("😀 <img src=x onerror=alert(1)> ", "<b>ER</b>", " &amp;\n</p><script>alert(2)</script>")
NOTE = "Earlier 😀. " * 30 + "Reports 😀 severe chest pain today." + " Unremarkable" * 30
FACTS = {
    "attributes": [{"name": "laterality", "value": "left"}],
    "concepts": [{"system": "MeSH", "code": "D1", "name": "Pain"}, {"system": "ICD-O-3", "code": "8000/3"}],
}


def pain(name="e1", **changes):
    """An audit event for "pain" in NOTE, cut out as a worker would."""
    start = NOTE.index("pain")
    passage = (NOTE[start - 200 : start], "pain", NOTE[start + 4 : start + 204])
    return audit(name, passage=passage, entity={"start": start, "end": start + 4, **FACTS}, **changes)


def corrections(service):
    written = service.written("answer", "correction")
    return [(answer, at and (NOTE[at["start"] : at["end"]], at["label"])) for _, answer, at in written]


def test_a_reviewer_answers_skips_and_undoes_by_keyboard_and_sees_verdicts_only_afterwards(kafka, serve, visit):
    service = serve(kafka, [], PASSWORD)
    nurse = visit(service, http_credentials={"username": "night shift", "password": PASSWORD})
    expect(nurse["#empty"]).to_contain_text("Nothing to review")
    expect(nurse["#reviewer"]).to_have_text("night shift")
    kafka.send([audit(MARKUP[1], "weak", MARKUP), audit("pneumonia", "weak")], kafka.settings().audit_topic)
    with nurse.page.expect_response(lambda response: "passage" in response.text(), timeout=60_000) as dealt:
        service.ledger.catch_up()
    assert set(dealt.value.json()["case"]) == {"id", "label", "feed", "passage", "facts"}
    expect(nurse["#entity"]).to_be_visible()

    first, elements = nurse.ready().entity, nurse["#words *"].count()
    nurse.press("s")
    assert {first, nurse.entity} == {MARKUP[1], "pneumonia"} and elements == nurse["#words *"].count() == 1
    nurse.press("u", "4")
    expect(nurse["#verdict"]).to_have_text("weak")
    expect(nurse["#reasons"]).to_contain_text("a probability of 40%")
    expect(nurse["#last"]).to_contain_text("Weak means that it had doubts")
    nurse.press("u")
    assert nurse.entity == first and nurse["#reveal"].is_hidden()
    assert service.written("answer") == [(first, "not_an_entity"), (first, None)]


def test_the_guide_is_that_of_the_entitys_own_bundle_and_a_type_needs_no_definition(kafka, serve, visit):
    ours = {"label": "device", "meaning": "An <i>implant</i>.", "span": "No brand.", "examples": ["a new [stent]"]}
    definitions = {"rules": ["Be brief."], "types": [ours, {"label": "drug"}]}
    events = [audit("e0", bundle="older"), audit("e1", label="gadget", bundle="bare")]
    service = serve(kafka, [*events, audit("e2", label="device", definitions=definitions)])
    nurse = visit(service, "day")
    assert nurse["#meaning"].inner_text() == ours["meaning"] and nurse["#span-rule"].inner_text() == "No brand."
    assert nurse["#examples mark"].all_inner_texts() == ["stent"] and nurse["#borrowed"].is_hidden()

    nurse["#bundle"].select_option("older")
    expect(nurse["#meaning"]).to_contain_text("A disease, symptom")
    assert nurse.ready()["#borrowed"].is_visible()
    nurse["#bundle"].select_option("bare")
    expect(nurse["#meaning"]).to_contain_text("No definition came with this type")
    nurse.ready()["[data-answer=right]"].click()
    nurse.ready()
    assert service.written("answer") == [("e1", "right")]


def test_keys_and_a_mouse_correct_spans_and_types_and_mark_facts(kafka, serve, visit):
    service = serve(kafka, [pain(f"e{number}") for number in range(6)])
    nurse = visit(service, "day")
    words = nurse["#words"].text_content().split()
    assert words[0] == words[-1] == "…" and set(words[1:-1]) <= set(NOTE.split())

    nurse.press("2", "Shift+ArrowLeft", "ArrowRight", "ArrowLeft", "Enter")
    nurse.press("3", "8")
    expect(nurse["#guide-label"]).to_have_text("test")
    nurse.press("Enter", "2", "l", "ArrowLeft", "Escape", "2", "l", "Shift+ArrowRight", "Enter", "3", "Enter")
    nurse.page.get_by_role("button", name="Wrong span").click()
    nurse[".piece:text-is('severe')"].drag_to(nurse[".piece:text-is('chest')"])
    nurse.page.get_by_role("button", name="tumor").click()
    nurse.press("Enter", "5", "2", "Escape", "1")
    assert corrections(service) == [
        ("wrong_span", ("chest pain", "problem")),
        ("wrong_label", ("pain", "test")),
        ("wrong_span", ("ain", "problem")),
        ("wrong_label", None),
        ("wrong_span", ("severe chest", "tumor")),
        ("right", None),
    ]
    facts = service.written("facts")[-1][1]
    assert [(fact["name"], fact["right"]) for fact in facts] == [
        ("laterality", False),
        ("MeSH", True),
        ("ICD-O-3", None),
    ]
    expect(nurse.page.get_by_role("row", name="laterality").get_by_role("cell").first).to_have_text("0.0%")


def test_on_a_phone_every_control_fits_a_finger_and_taps_correct_a_span(kafka, serve, visit):
    def check_layout():
        boxes = nurse[":is(a, button, select, summary):visible"].evaluate_all(
            "all => all.map(e => e.getBoundingClientRect())"
        )
        assert len(boxes) > 10 and min(min(box["width"], box["height"]) for box in boxes) >= 44
        assert nurse.page.evaluate("document.documentElement.scrollWidth") == 360
        expect(nurse["#actions"]).to_be_in_viewport(ratio=0.99)

    service = serve(kafka, [pain()])
    nurse = visit(service, "day", **PHONE)
    check_layout()
    expect(nurse["#entity"]).to_be_in_viewport()
    details, buttons = nurse["#facts"].bounding_box(), nurse["#actions"].bounding_box()
    assert details["y"] + details["height"] <= buttons["y"]
    box = nurse.page.get_by_role("button", name="Wrong span").bounding_box()
    nurse.page.clock.set_fixed_time(0)
    for _ in range(2):  # the second tap lands on one of the editor's buttons
        nurse.page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
    nurse.page.clock.set_fixed_time(10)
    check_layout()
    expect(nurse[".chosen"]).to_be_in_viewport(ratio=0.99)
    for selector in (".piece:text-is('pain')", ".piece:text-is('severe')", "[aria-label='Start later']", "#save"):
        nurse[selector].tap()
    nurse.ready()
    assert corrections(service) == [("wrong_span", ("chest pain", "problem"))]


def test_no_press_answers_an_entity_that_was_not_seen_and_digits_after_a_name_are_answers(kafka, serve, visit):
    service = serve(kafka, [audit(f"e{number}") for number in range(9)])
    nurse = visit(service, "day", hurried=False)
    nurse.page.evaluate("document.body.style.paddingBottom = '100vh'; scrollTo(0, 9999)")
    nurse.press("1", "4")  # the first only brings the passage back into view
    right = nurse["[data-answer=right]"]
    right.click()
    nurse.ready().page.mouse.down(click_count=2)  # a double click's second half, however late
    nurse.page.mouse.up(click_count=2)
    nurse.press("Space", "Enter")
    nurse["#waiting"].evaluate("""waiting => new MutationObserver(
        () => setTimeout(() => document.querySelector("[data-answer=right]").click())
    ).observe(waiting, {childList: true})""")  # presses just as the next entity appears
    right.focus()
    nurse.press("Enter", "Enter")
    assert [each[1:] for each in service.written("reviewer", "answer")] == [
        ("day", "not_an_entity"),
        ("day", "right"),
        ("day", "right"),
    ]


def test_a_lead_sees_a_named_bundles_precision_by_type_and_what_a_margin_needs_as_answers_come(kafka, serve, visit):
    def cells(name):
        return lead.page.get_by_role("row", name=name).get_by_role("cell")

    service = serve(kafka, [audit(f"e{number}", label="test" if number < 20 else "stage") for number in range(30)])
    lead = visit(service, "lead")
    expect(lead["#scope"]).to_contain_text("Bundle b1: 0 answered, of 30")
    answers = [feedback(f"e{number}", "right" if number < 18 else "wrong_span") for number in range(20)]
    kafka.send(answers, kafka.settings().feedback_topic)
    service.ledger.catch_up()
    lead.page.clock.fast_forward(10_000)
    expect(cells("test")).to_have_text(["90.0%", "68.3% to 98.8%", "20", "218"])
    expect(cells("stage")).to_have_text(["–", "–", "0", "402"])
    lead["#margin"].select_option(label="±10 points")
    expect(cells("stage").last).to_have_text("104")
    expect(lead["#outlook"]).to_contain_text(f"About {cells('Precision, strong').last.text_content()} more answers")
