import json
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest

from tests.support.tables import entity, event, query, stored, texts

NOTE_NLP = """note_nlp_id note_id section_concept_id snippet "offset" lexical_variant note_nlp_concept_id
    note_nlp_source_concept_id nlp_system nlp_date nlp_datetime term_exists term_temporal term_modifiers"""


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    ("events", "standing"),
    [
        ([event("old"), event("new", revision=2)], ["new"]),
        ([event("new", revision=2), event("old")], ["new"]),
        ([event("same"), event("same")], ["same"]),
        ([event("old"), event("new", bundle="newer", result_id="another")], ["new"]),
        ([event("old"), event(revision=2, status="retracted"), event("old")], []),
        ([event("old"), event(status="retracted")], []),
        ([event(status="retracted"), event("back", revision=2)], ["back"]),
        ([event("none"), event("lab", source="lab"), event("null", source="null")], ["lab", "none", "null"]),
    ],
    ids=["edit", "late", "replay", "bundle", "retracted", "same-revision", "restored", "sources"],
)
def test_the_highest_revision_stands_and_of_equals_the_later(database_url, events, standing, together):
    stored(database_url, *([events] if together else ([each] for each in events)))
    assert texts(database_url) == standing
    assert query(database_url, "SELECT count(*) FROM notes") == [(len(standing),)]


def test_an_entity_that_changes_its_verdict_stands_once_in_whichever_order_the_topics_are_read(database_url):
    orders = list(combinations(range(4), 2))
    for number, strong_turns in enumerate(orders):
        note = {"note_id": f"n{number}"}
        strong = [event("moved", **note), event(**note)]
        weak = [event(verdict="weak", **note), event("moved", verdict="weak", **note)]
        stored(database_url, *([(strong if turn in strong_turns else weak).pop(0)] for turn in range(4)))
    assert texts(database_url) == ["moved"] * len(orders)
    assert query(database_url, "SELECT DISTINCT verdict FROM entities") == [("weak",)]


def test_a_note_s_row_has_its_summary_and_its_time_as_written_and_a_weak_event_leaves_it_alone(database_url):
    summary = {"site": "breast", "group": "IIA", "her2": "positive", "entities": ["n1-HER2"]}
    strong = event("HER2", "cough", summary=summary, timestamp="2026-01-05T23:30:00-05:00", patient_id="p1")
    stored(database_url, [strong], [event(verdict="weak")])
    (row,) = query(database_url, "SELECT patient_id, site, stage_group, her2, utc_offset_minutes, timestamp FROM notes")
    assert row[:-1] == ("p1", "breast", "IIA", "positive", -300)
    assert str(row[-1]).startswith("2026-01-05 23:30:00")
    assert query(database_url, "SELECT text FROM entities WHERE in_summary") == [("HER2",)]


def test_any_text_is_stored_as_it_is_but_for_nul(database_url):
    odd = "a\0b\t\\N\n\\.\n'); DROP TABLE notes; -- 100% \U0001f9ec"
    longest = "".join(chr(0x20000 + number * 7919 % 40_000) for number in range(1000))  # it doesn't compress
    metadata = {"k\0": ["\0", "\\u0000", float("nan")]}
    found = entity(odd, id="e", attributes=[{"name": "dose", "value": odd}])
    ids = {"note_id": longest, "source": longest, "patient_id": longest}
    stored(database_url, [event(found, **ids, text=odd, metadata=metadata, revision=2**63 - 1)])
    kept = odd.replace("\0", "\ufffd")
    joined = "notes n JOIN entities e USING (note_key) JOIN attributes a USING (entity_id)"
    (row,) = query(database_url, f"SELECT n.note_id, n.text, e.text, a.value, CAST(metadata AS TEXT) FROM {joined}")
    assert row[:-1] == (longest, kept, kept, kept)
    assert json.loads(row[-1]) == {"k\ufffd": ["\ufffd", "\\u0000", None]}


def test_writers_of_the_same_notes_at_once_leave_the_highest_revision(database_url):
    def write(first):
        revisions = range(first, 13, 3)
        stored(database_url, *([event(f"r{r}", note_id=f"n{n}", revision=r) for n in range(20)] for r in revisions))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, (1, 2, 3)))
    assert texts(database_url) == ["r12"] * 20


def test_note_nlp_has_a_row_for_each_omop_concept_of_a_strong_entity(database_url):
    def omop(*codes):
        return [{"system": "OMOP", "code": code} for code in codes]

    found = [
        entity("Combo", start=300, concepts=omop("11", "22"), attributes=[{"name": "status", "value": "past"}]),
        entity("fever", assertion="absent", concepts=omop("not a number")),
        entity("penicillin", attributes=[{"name": "status", "value": "allergy"}]),
    ]
    stored(database_url, [event(*found, text="x" * 300 + "Combo"), event("doubtful", verdict="weak")])
    rows = query(database_url, f"SELECT {', '.join(NOTE_NLP.split())} FROM note_nlp ORDER BY 6, 7")
    assert [(row[5], row[6], row[11], row[12]) for row in rows] == [
        ("Combo", 11, "Y", "past"),
        ("Combo", 22, "Y", "past"),
        ("fever", 0, "N", None),
        ("penicillin", 0, "N", None),
    ]
    assert len({row[0] for row in rows}) == 4
    assert rows[0][1:5] == ("n1", 0, "x" * 100 + "Combo", "300")
    assert rows[0][13] == "label=problem;assertion=present;status=past"
    assert str(rows[0][10]).startswith(str(rows[0][9]))
