import re
from dataclasses import asdict, replace

import pytest

from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.results import Entity, Result
from notesieve.shared.events import Note

LABELS = {"H": "histology", "T": "tumor", "S": "stage", "G": "grade", "B": "biomarker", "U": "surgery"}
MARK = re.compile(r"\{([A-Z])(~?):([^{}]+)\}")


@pytest.fixture(scope="module")
def annotate():
    """Annotates a note whose entities are marked as `{H:carcinoma}`, or as `{H~:carcinoma}` for a weak one."""
    annotators = Annotators.load()

    def annotate(marked):
        text, entities, lost = MARK.sub(r"\3", marked), [], 0
        for mark in MARK.finditer(marked):
            start = mark.start() - lost
            entity = Entity.given(text, start, start + len(mark[3]), LABELS[mark[1]])
            entities.append(replace(entity, verdict="weak") if mark[2] else entity)
            lost += len(mark[0]) - len(mark[3])
        return annotators.annotate(Result(Note(note_id="n", text=text), tuple(entities), tokens=0))

    return annotate


@pytest.fixture
def fields(annotate):
    def fields(marked):
        stated = asdict(replace(annotate(marked).summary, entities=()))
        return " ".join(f"{name}={value}" for name, value in stated.items() if value)

    return fields


REPORT = """FINAL DIAGNOSIS:
A. Left breast, lumpectomy:
- {H:Invasive ductal carcinoma}, {G:grade 2}, 1.4 cm.
- {H:Ductal carcinoma in situ}, {G:nuclear grade 3}.
- Margins are negative for {H:carcinoma}.
B. Right breast, excision:
- {H:Fibroadenoma}.
Stage: {S:pTlc} {S:pNO}
{B:ER}: positive (95%). {B:PR}: negative. {B:HER2}: equivocal (2+).
ADDENDUM: {B:HER2} is amplified by FISH."""


def test_a_report_is_summed_up_from_its_invasive_tumour(fields):
    assert fields(REPORT) == (
        "site=breast laterality=left morphology=8500/3 grade=2 t=T1c n=N0 er=positive pr=negative her2=positive"
    )


def test_the_summary_names_the_entities_that_decided_it(annotate):
    result = annotate(REPORT)
    texts = [entity.text for entity in result.summary.entities]
    assert {"Invasive ductal carcinoma", "grade 2", "pTlc", "pNO", "ER", "PR", "HER2"} <= set(texts)
    assert not {"Fibroadenoma", "carcinoma", "nuclear grade 3"} & set(texts)
    assert result.summary.entities[-1] is result.entities[-1]


@pytest.mark.parametrize(
    "note",
    [
        "Her mother had {T:breast cancer}, {S:stage II}.",
        "Colon, biopsy: negative for {H:adenocarcinoma}.",
        "The nodule is suspicious for {T:lung cancer}.",
        "She has {H~:melanoma}.",
        "Leaflets on {T:cancer} were handed out.",
        "This drug is approved for patients with {T:lung cancer}.",
        "{B:ER} positive, {S:pT2}.",
    ],
)
def test_a_note_with_no_tumour_of_the_patients_has_no_summary(annotate, note):
    assert annotate(note).summary is None


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("{T:Colon cancer} with {T:liver metastases} and a left {T:adrenal met}.", "site=colon"),
        ("Liver, biopsy: metastatic {H:adenocarcinoma}.", "morphology=8140/3"),
        ("Metastatic {H:adenocarcinoma} of the lung.", "site=lung morphology=8140/3"),
        ("Left lung, wedge resection: {H:melanoma}.", "morphology=8720/3"),
        ("Right axillary lymph node: {H:invasive lobular carcinoma}.", "site=breast morphology=8520/3"),
        ("Had {H:melanoma}.\n\n\nNo ocular implants.", "morphology=8720/3"),
        ("New {T:brain metastases}.", ""),
    ],
)
def test_a_metastasis_gives_neither_site_nor_side(fields, note, expected):
    assert fields(note) == expected


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        (
            "History of {S:stage I} {T:prostate cancer}. Now has {S:stage IIIA} {H:lung adenocarcinoma}.",
            "site=lung morphology=8140/3 group=IIIA",
        ),
        (
            "PMH: {H:CLL}, {S:stage II}.\nAssessment: {T:breast cancer}, {B:ER} positive.",
            "site=breast er=positive",
        ),
        (
            "Colon: {H:tubular adenoma}, {G:low grade}. {H:Tubular adenoma}.\nRectum: {H:adenocarcinoma}, {S:pT2}.",
            "site=rectum morphology=8140/3 t=T2",
        ),
        ("She has {S:stage I} {T:breast cancer} and {S:stage III} {T:colon cancer}.", ""),
    ],
)
def test_of_two_tumours_the_main_one_keeps_only_its_own_details(fields, note, expected):
    assert fields(note) == expected


@pytest.mark.parametrize(
    ("details", "expected"),
    [
        ("{S:cT3} {S:cN1}, then {S:ypT1a} {S:ypN0}", "t=T1a n=N0"),
        ("{S:pT1} {S:pNX}; in full, {S:pT1c} {S:pN1}", "t=T1c n=N1"),
        ("{S:pT1b} or by another reading {S:pT1c}", "t=T1"),
        ("{S:pT1}, {S:pT3}", ""),
        ("{S:stage II}, {S:stage III}", ""),
        ("{S~:pT2} {S:pN0}", "n=N0"),
        ("{G:nuclear grade 3}, {G:grade 2}", "grade=2"),
        ("{B:ER} positive. The node was {B:ER} negative", ""),
        ("{B:HER2} 2+", "her2=equivocal"),
        ("{B:HER2}-low", "her2=negative"),
        ("with an {B:ESR1} mutation and {B:ERBB2} L755S", ""),
    ],
)
def test_details_that_differ_are_ranked_or_left_null(fields, details, expected):
    assert fields(f"{{T:Breast cancer}}, {details}.") == f"site=breast {expected}".strip()


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("{H:Renal cell carcinoma}, clear cell type.", "site=kidney morphology=8310/3"),
        ("{H:DCIS}. The {H:carcinoma} is 2 mm from the margin.", "morphology=8500/2"),
        ("{H:Invasive carcinoma} with {H:DCIS}.", "morphology=8010/3"),
        ("{H:Prostate adenocarcinoma}, {G:Gleason 3+4=7}.", "site=prostate morphology=8140/3 grade=3+4"),
        ("She has {T:TNBC}.", "site=breast er=negative pr=negative her2=negative"),
        ("{H:Adenocarcinoma} of the right colon.", "site=colon morphology=8140/3"),
    ],
)
def test_a_name_is_read_for_all_that_it_says(fields, note, expected):
    assert fields(note) == expected


def test_the_specimen_gives_the_place_that_no_mention_has(fields):
    filler = "It was inked and sliced. " * 40
    note = f"Specimen: right lung, upper lobe. {filler}\n\nType: {{H:adenocarcinoma}}."
    assert fields(note) == "site=lung laterality=right morphology=8140/3"


def test_a_side_that_is_no_specimens_is_not_the_tumours(fields):
    assert fields("Has {T:lung cancer}.\n\nCrackles over the right lung.") == "site=lung"
