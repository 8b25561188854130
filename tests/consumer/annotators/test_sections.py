import pytest

from notesieve.consumer.annotators.row import Annotators
from tests.support.context import describe, sections


@pytest.fixture(scope="module")
def context():
    return Annotators.load()


@pytest.mark.parametrize(
    ("heading", "section"),
    [
        ("ACTIVE INPATIENT MEDICATIONS", "medications"),
        ("Medications Prior to Admission", "medications"),
        ("Medications given in the emergency room:", "medications"),
        ("Home Meds (per pharmacy):", "medications"),
        ("Allergies and Intolerances", "allergies"),
        ("ALLERGIES, SENSITIVITIES & ALERTS", "allergies"),
        ("Medication Allergies/Adverse Reactions:", "allergies"),
        ("Allergies as of today:", "allergies"),
        ("Pertinent Family Hx:", "family_history"),
        ("History of Family Member Diseases", "family_history"),
        ("SocHx:", "social_history"),
        ("Past Med Hx:", "past_medical_history"),
        ("Patient Active Problem List", "past_medical_history"),
        ("Past Medical, Family and Social History:", "past_medical_history"),
        ("CC/HPI:", "history_of_present_illness"),
        ("PE:", "physical_exam"),
        ("Focused Physical Exam", "physical_exam"),
        ("--- HOSPITAL DISCHARGE INSTRUCTIONS ---", "instructions"),
        ("Secondary Dx:", "diagnosis"),
        ("No known drug allergies", None),
        ("Seasonal Allergies", None),
        ("She takes these medications:", None),
        ("Specimen size:", None),
        ("Medications reviewed.", None),
    ],
)
def test_a_heading_is_known_by_its_words(context, heading, section):
    assert sections(context, f"{heading}\n[gout]") == [section]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("PMH - [gout]\nA/P- [angina]", ["past_medical_history", "assessment_and_plan"]),
        ("Allergies\t[latex]\nMedications\t[digoxin]", ["allergies", "medications"]),
        ("Plan:\nPE: [heparin]", ["plan"]),
        ("Plan:\n[Gout] and medications\n[colchicine]", ["plan", "plan"]),
        ("Medications\n[digoxin]\n\nMEDICAL EQUIPMENT\n[walker]", ["medications", None]),
        ("Results: CT A/P: [ascites]", ["results"]),
    ],
)
def test_what_stands_around_a_heading_shows_whether_it_is_one(context, marked, expected):
    assert sections(context, marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (
            "SYNOPTIC REPORT\nProcedure: [Colectomy]\nHistologic type: [Adenocarcinoma]\nComment: see above\n[pT3]",
            ["procedure", "synoptic_report", "synoptic_report"],
        ),
        ("DIAGNOSIS: Colon. Specimen: [colectomy]. Tumor type: [carcinoma].", ["specimen", "diagnosis"]),
        ("Procedure: [Colectomy]\nTumor site: cecum\n[Necrosis]: present", ["procedure", None]),
        ("Procedure\n_X_ [Colectomy]\n\nHistologic Type\n_X_ [Adenocarcinoma]", ["procedure", None]),
        (
            "Synoptic report\nGrade: [2]\n\nComment: [necrosis].\nAlso [fibrosis].",
            ["synoptic_report", *["comment"] * 2],
        ),
        ("PROCEDURE: After [anesthesia] we began.\n\nThe [mass] was freed.", ["procedure", "procedure"]),
        ("Medications:\n[digoxin]\nIndication: [flutter]\n[warfarin]", ["medications", "indication", "medications"]),
    ],
)
def test_a_field_names_the_section_of_its_own_value_only(context, marked, expected):
    assert sections(context, marked) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "ALLERGIES\n\nAgent\tReaction\tStatus\n\n[latex]\t[hives]\tActive\n\n[sulfa]\t\tActive",
        "Allergies\n\n[Latex] - [rash]\n\n[Sulfa]",
        "Allergies:\n- [latex]\n\n- [sulfa]",
        "Allergies: [latex]\n           [sulfa]",
        "Allergies:\n[LATEX]: [rash]\n[SULFA]: [rash]",
    ],
)
def test_a_list_of_allergies_keeps_its_section_to_its_last_row(context, marked):
    assert set(sections(context, marked)) == {"allergies"}


@pytest.mark.parametrize("gap", [" ", "  ", "     ", "\t", r"\n", r"\r\n"])
def test_a_note_that_lost_its_line_ends_keeps_its_sections(context, gap):
    marked = gap.join(["Family History: aunt [lupus]", "Past Surgical History: no [bypass]", "Medications: [digoxin]"])
    assert describe(context, marked) == [
        ("family", "family_history"),
        ("absent", "past_surgical_history"),
        ("present", "medications"),
    ]


@pytest.mark.parametrize("line_end", ["\n", r"\n", r"\r\n", "\\.br\\"])
def test_a_line_after_a_written_out_line_end_does_not_hang_below_the_last(context, line_end):
    marked = f"Allergies: [codeine]{line_end}[naproxen] was started today."
    assert sections(context, marked) == ["allergies", None]


def test_a_list_of_headings_stays_one_where_the_model_takes_a_part_for_an_entity(context):
    assert sections(context, "Medications\n[aspirin]\n\n[Allergies], Alerts\n[codeine]")[-1] == "allergies"
