"""Each note is marked as in notesieve/attributes/examples.txt, and none of them is among those examples."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notesieve.attributes.examples import parse_marked
from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.results import Attribute, Entity, Result
from notesieve.shared.events import Note

ANNOTATORS = Annotators.load()

RESULTS = [
    "{B:ER|negative}/{B:PR|negative} neg, {B:HER2|positive} amplified.",
    "{B:ER|positive}+/{B:PR|negative}-/{B:HER2|negative}-",
    "The biopsy is negative for {B:ALK|negative}, {B:ROS1|negative} and {B:RET|negative}.",
    "Cells are positive for {B:CD10|positive} and {B:BCL2|positive}, but negative for {B:CD5|negative}.",
    "No {B:BRAF|negative} mutation was detected.",
    "{B:KRAS|negative} mutation not\ndetected.",
    "{B:EGFR|positive;variant=exon 19 deletion} exon 19 deletion, {B:KRAS|negative} wild type.",
    "{B:ALK} and {B:ROS1} are pending.",
    "THE CELLS ARE NEGATIVE FOR. {B:GATA3|negative} AND. {B:SOX10|negative}.",
    "{B:PR|negative}. Negative. {B:HER2|positive}. Positive.",
    "{B:MSH6|lost}: absent staining\n{B:MLH1|intact}: staining present",
    "Germline testing: {B:MSH2|positive} positive.",
]
BY_ASCO_CAP = [
    "{B:HER2|positive;value=3+} 3+",
    "{B:HER2|equivocal;value=2+} 2+",
    "{B:HER2|negative;value=0} 0",
    "{B:ER|positive;value=1%} 1%, {B:PR|negative;value=<1%} <1%",
    "{B:ER|negative;value=less than 1%} less than 1%",
    "{B:ER|negative;value=0%}: 0% positive cells. {B:PR|negative;value=<1%}: <1% nuclear staining.",
    "{B:ER|value=<10%} <10%, {B:Ki-67|value=40%} 40%",
]
LAYOUTS = [
    "{B:ALK|negative}:   [ ] Positive   [x] Negative",
    "{B:ALK|positive}:   Positive [X]   Negative [ ]",
    "{B:ROS1}:  ☐ Positive  ☐ Negative",
    "{B:ER|negative} status\n___ Positive\n_X_ Negative",
    "Reference range: {B:ER} and {B:PR}: under 1% is negative.",
    "{B:PR} Negative <5.5, Positive >=5.5",
    "{B:ER} positive is defined as a score above 2.",
    "{X:Hct|low;value=29.1}\t29.1\tL\t36-46\t%\n{X:MCV|value=88}\t88\t\t80-100\tfL",
    "{X:Na|low;value=126} 126 L  {X:K|high;value=5.9} 5.9 (H)",
    "{X:ALP|value=300 U/L} 300 U/L (normal 35 to 104 U/L)",
    "{B:CA-125|value=310 U/mL}:\n    310 U/mL",
    "{X:HR|value=88;value=92}\t{X:RR|value=16;value=20}\n88\t16\n92\t20",
    "{X:BUN|value=30}/{X:Cr|value=1.8} 30/1.8",
    "{X:AST|value=41} and {X:ALT|value=77 U/L} were 41 and 77 U/L, respectively.",
    "{X:Cr|value=2.4;value=1.6} 2.4 -> 1.6",
    "{X:CRP|value=12\u2009mg/L} was 12\u2009mg/L.",
]
DRUGS = [
    "{M:Zofran|dose=4mg;intravenous;frequency=q6h prn} 4mg IV q6h prn, {M:senna|frequency=nightly} nightly",
    "{M:carboplatin|dose=AUC 5;frequency=every 3 weeks} AUC 5 every 3 weeks",
    "Allergies: {M:Keflex|allergy}, {M:naproxen|allergy}\nMeds: {M:Synthroid}",
    "Stop these medicines:\n- {M:diltiazem|past}\n- {M:aspirin|past}\nContinue these medicines:\n- {M:Lipitor}",
    "She stopped {M:exemestane|past} and now takes {M:everolimus}.",
    "He never received {M:cisplatin}.",
]
PLACES = [
    "R {U:mastectomy|right} for {H:IDC|left;breast} of the left breast",
    "{H:NSCLC|lung} with {T:hepatic metastases|liver}",
    "B. Kidney, left, {U:biopsy|left}:\n   {H:Oncocytoma|left;kidney}",
    "b/l {P:edema|bilateral}. Call right away for {P:fever}.",
]


def annotated(marked):
    return ANNOTATORS.annotate(parse_marked(marked).as_result()).entities


def facts(each):
    return {(attribute.name, attribute.value) for attribute in each.attributes}


@pytest.mark.parametrize("marked", RESULTS + BY_ASCO_CAP + LAYOUTS + DRUGS + PLACES)
def test_a_note_gives_the_marked_attributes_and_no_others(marked):
    assert list(map(facts, annotated(marked))) == list(map(facts, parse_marked(marked).mentions))


def test_an_attribute_points_at_the_words_that_state_it():
    (her2,) = annotated("{B:HER2} 3+")
    assert her2.attributes == (Attribute("result", "positive", 5, 7), Attribute("value", "3+", 5, 7))


@pytest.mark.parametrize(
    ("marked", "number", "unit"),
    [
        ("{M:metformin} 1,000MG", 1000, "mg"),
        ("{M:docetaxel} 75 mg/m²", 75, "mg/m2"),
        ("{M:levothyroxine} 88 µg", 88, "mcg"),
        ("{M:carboplatin} AUC 6", 6, "AUC"),
        ("{M:heparin} 0,125 mg", 0.125, "mg"),
        ("{B:PSA} 4,2 ng/ml", 4.2, "ng/mL"),
        ("{X:platelets} 52 × 10^9/l", 52, "10^9/L"),
        ("{X:T-score} -2.8", -2.8, None),
        ("{X:FEV1} 1.6 L", 1.6, "L"),
        ("{X:BP} 128/76 mmHg", None, None),
        ("{B:PSA} <0.1 ng/mL", None, None),
        ("{X:EF} 40-45%", None, None),
    ],
)
def test_only_a_single_quantity_has_a_number_and_a_standard_unit(marked, number, unit):
    (entity,) = annotated(marked)
    assert [(each.number, each.unit) for each in entity.attributes] == [(number, unit)]


def test_an_unknown_type_is_passed_over():
    result = parse_marked("{B:ER} positive 90%").as_result()
    result = replace(result, entities=(replace(result.entities[0], label="GENE"),))
    assert ANNOTATORS.annotate(result).entities[0].attributes == ()


def test_a_result_reaches_every_name_of_a_list_of_any_length():
    entities = annotated("Negative for " + "{B:ER}, {B:PR}, {B:HER2}, " * 1000 + "and {B:AR}.")
    assert {frozenset(facts(entity)) for entity in entities} == {frozenset({("result", "negative")})}


PIECES = "ER|HER2|not|positive|pT1|N0|grade|3|0|1,5|٣|%|mg|l|auc|one puff|x10^9|less than|q|İ"
PIECES += "|+|-|/|.|,|:|(|)|[ ]|[x]| |  |\t|\n"
LABELS = ["biomarker", "test", "medication", "treatment", "histology", "problem", "stage", "grade"]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES.split("|")), st.sampled_from([None] * 20 + LABELS)), max_size=30))
def test_any_text_gives_attributes_that_lie_inside_it(pieces):
    text, entities = "", []
    for piece, label in pieces:
        text += piece
        if label and re.search(r"\S", piece):
            entities.append(Entity.given(text, len(text) - len(piece), len(text), label))
    result = ANNOTATORS.annotate(Result(Note.model_construct(note_id="n", text=text), tuple(entities), tokens=0))
    for attribute in (each for entity in result.entities for each in entity.attributes):
        assert attribute.start is None or 0 <= attribute.start < attribute.end <= len(text)
        if attribute.name in ("value", "dose", "frequency", "variant"):
            assert attribute.value == text[attribute.start : attribute.end]
