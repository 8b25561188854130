import csv

import pytest

from notesieve.consumer.annotators.terms import Terms
from notesieve.consumer.annotators.terms.file import read_terms
from notesieve.consumer.results import Entity, Result
from notesieve.repair.terms import DISPUTED, INSIDE, RARE, UNFIT, suggest_terms, write_terms
from notesieve.review.cases import Passage
from notesieve.review.ledger import Snapshot
from notesieve.shared.events import Note
from notesieve.shared.stream_events import FeedbackEvent
from tests.support.commands import finished
from tests.support.review import audit, case, feedback

LABELS = ("problem", "test")


def suggested(*reviews, fewest=1):
    """Each review is a passage with a problem between bars, and then its answer, right words and right type."""
    cases, answers = [], {}
    for number, (passage, answer, *correction) in enumerate(reviews):
        cases.append(case(str(number), passage=Passage(*passage.split("|"), 1000, False)))
        fields = {}
        if correction:
            start = 1000 + passage.replace("|", "").index(correction[0])
            fields["correction"] = {"start": start, "end": start + len(correction[0]), "label": correction[1]}
        if answer:
            answers[str(number)] = FeedbackEvent(**feedback(str(number), answer, **fields))
    return suggest_terms(Snapshot(cases, answers), LABELS, fewest)


@pytest.mark.parametrize(
    ("reviews", "terms", "held_back"),
    [
        ([("|gout|", "right")], {}, {}),
        ([("|Huntsman|", "not_an_entity"), ("|HUNTSMAN|", "wrong_label")], {"HUNTSMAN": "none"}, {}),
        ([("|cold|", "not_an_entity"), ("|cold|", "right")], {}, {DISPUTED: 1}),
        ([("|cold|", "wrong_span"), ("|cold|", "right")], {}, {DISPUTED: 1}),
        ([("|echo|", "wrong_label", "echo", "test"), ("|echo|", "wrong_label")], {"echo": "test"}, {}),
        ([("|echo|", "wrong_label", "echo", "test"), ("|echo|", "not_an_entity")], {}, {DISPUTED: 1}),
        ([("|all|", "not_an_entity"), ("|ALL|", "wrong_label", "ALL", "test")], {"all": "none", "ALL": "test"}, {}),
        ([("chest\n |pain|", "wrong_span", "chest\n pain", "problem")], {"chest pain": "problem"}, {}),
        ([("|bad pain|", "wrong_span", "pain", "problem")], {"pain": "problem", "bad pain": "none"}, {}),
        ([("|bad pain|", "wrong_span", "pain", "problem"), ("|leg pain|", None)], {"bad pain": "none"}, {INSIDE: 1}),
        ([("|stent|", "wrong_label", "stent", "device"), (f"|{'a' * 201}|", "not_an_entity")], {}, {UNFIT: 2}),
    ],
)  # fmt: skip
def test_a_string_is_suggested_only_where_nothing_speaks_against_it(reviews, terms, held_back):
    found = suggested(*reviews)
    assert ({term.text: term.label for term in found.terms}, found.held_back) == (terms, held_back)


def test_terms_come_with_their_counts_and_may_be_asked_to_have_more_than_one_review():
    found = suggested(*[("|ward|", "not_an_entity")] * 2, ("|ward|", None), ("|bed|", "not_an_entity"), fewest=2)
    assert [(term.text, term.reviews, term.reviewers, term.sampled) for term in found.terms] == [("ward", 2, 1, 3)]
    assert found.held_back == {RARE: 1}


def test_no_cell_is_a_formula_and_each_text_reads_back_as_it_was(tmp_path):
    texts = {"=1+1", "+8", "-7q", "@home", "'=quoted", "'tis", 'a;=1,"b"', "Sjögren’s 😀", "＝2"}
    write_terms(tmp_path / "terms.csv", suggested(*((f"|{text}|", "not_an_entity") for text in texts)).terms)
    assert {term.text for _, term in read_terms(tmp_path / "terms.csv", LABELS)} == texts
    for delimiter in ",;":
        rows = csv.reader((tmp_path / "terms.csv").read_text("utf-8-sig").splitlines(), delimiter=delimiter)
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@＝"))]


@pytest.mark.kafka
def test_the_commands_file_silences_and_corrects_what_reviewers_marked_and_is_never_overwritten(kafka, tmp_path):
    events = [audit("a", passage=("At ", "Huntsman", ".")), audit("b", passage=("Had chest ", "pain", "."))]
    longer = {"label": "problem", "start": 4, "end": 14}
    kafka.send(events, kafka.settings().audit_topic)
    kafka.send(
        [feedback("a", "not_an_entity"), feedback("b", "wrong_span", correction=longer)], kafka.values["feedback_topic"]
    )
    made, again = (finished("suggest-terms", "--out", tmp_path / "t.csv", environment=kafka.environment) for _ in "12")
    assert made.returncode == 0 and "Suggested terms: 2" in made.stderr and "Huntsman" not in made.stderr
    assert again.returncode == 2 and "exists" in again.stderr

    text = "huntsman: chest pain"
    found = (Entity.given(text, 0, 8, "problem"), Entity.given(text, 16, 20, "problem"))
    served = Terms(tmp_path / "t.csv", LABELS).apply(Result(Note(note_id="n", text=text), entities=found, tokens=0))
    assert [(entity.text, entity.verdict) for entity in served.entities] == [
        ("huntsman", "weak"),
        ("chest pain", "strong"),
    ]
