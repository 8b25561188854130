import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notesieve.consumer.annotators.row import Annotators
from notesieve.corpora.notes import AnnotatedNote, Mention
from tests.support.context import assert_as_marked, describe, sections


@pytest.fixture(scope="module")
def context():
    return Annotators.load()


PLAIN_CASES = [
    "ROS is negative for [-anemia].",
    "Has [gout] with no [-rash].",
    "Has [gout] with [-no rash].",
    "Has [gout] [-with no rash].",
    "Has [gout with no] [-rash].",
    "[-Fever]: none\n[Cough]: yes",
    "No [-fever]\r\n \r\n[Cough] for 3 days",
    "No [-fever]\r\n[Cough] for 3 days",
    "no [-fever]\n[cough] for 3 days",
    "No [-fever]. [cough] for 3 days",
    "Denies [-fever],\n[-cough] or [-rash].",
    "Denies [-fever],\r\n[-cough] or [-rash].",
    "DENIES [-FEVER],\n[-COUGH] OR [-RASH].",
    "Denies [-fever], [-cough]\nor [-rash].",
    "There is no evidence of\n[-pneumonia].",
    "Denies [-chest\npain] or [-syncope].",
    "On a careful review of the films with the radiologist there is no focal\n[-consolidation].",
    "ON A CAREFUL REVIEW OF THE FILMS THERE IS NO FOCAL\n[-CONSOLIDATION].",
    "THE PATIENT DENIES [-FEVER], [-CHILLS] OR [-NIGHT SWEATS]\n[COUGH] FOR 3 DAYS",
    "Family History:\nPlan:\nTreat [asthma]",
    "Margins are free of. [-carcinoma].",
    "[-Perineural invasion]. Absent. [Necrosis]. Present.",
    "[-Perineural invasion]:\n  Not identified\n[Necrosis]:\n  Present",
    "Denies:\n1. [-hematuria]\n2. [-dysuria]\nHas [back pain].",
    "She doesn’t have [-lupus].",
    "İİİİİİİİ 🙂 has [asthma]. No [-wheeze].",
    "No [-orthopnea], but reports [ankle swelling].",
    "No change in her [neuropathy].",
    "[-Aortic dissection] has been ruled out.",
    "[?Aortic dissection] cannot be ruled out.",
    "The opacity is suspicious for [?aspiration].",
    "Return if [?redness] develops.",
    "Her maternal aunt had [^sarcoidosis].",
    "No family history of [^aneurysm].",
    "Her father reports that she has had a [cough] for a week.",
    "Family history: [^psoriasis].\nShe has [asthma].",
    "FAMILY HISTORY\n\n[^Psoriasis].\n\nEXAM\n\nMild [wheezing].",
    "He has [clubbing] (no [-pallor]), [wheeze] and [ascites].",
    "Denies [**First Name (NamePattern1) 12**] [-vertigo].",
    "[-Necrosis] is not identi\ufb01ed.",
    "The margins are nega-\ntive for [-dysplasia].",
    "He de\xadnies [-vertigo].",
    "The films do not let us exclude [?empyema].",
    "[Rash]; ? [?vasculitis]",
    "His niece found him in the garden with [hemiparesis].",
    "Denies [-ha]/[-cp]/[-doe].",
    "Denies:\n[-vertigo]\n[-tinnitus]\n[-otalgia]\n[Headache] is worse.",
    "FamHx [^glaucoma]",
]


@pytest.mark.parametrize("label", ["problem", "DISEASE"])
@pytest.mark.parametrize("marked", PLAIN_CASES)
def test_a_plain_case_gets_its_assertion_under_any_label(context, marked, label):
    assert_as_marked(context, marked, label)


@pytest.mark.parametrize(
    "marked",
    [
        "He never got [-docetaxel].",
        "[-Platinum]-naïve.",
        "[-Anthracycline-naive].",
        "She declined [-letrozole].",
        "[-Rituximab] was withheld.",
        "[Loperamide] 2 mg prn [?loose stools|problem]",
        "[?Ferritin|test] pending, [lipase|test] neg.",
        "NKDA, on [digoxin].",
    ],
)
def test_a_drug_or_a_test_that_was_never_had_is_not_present(context, marked):
    assert_as_marked(context, marked, "medication")


def test_a_negative_biomarker_was_still_assessed(context):
    assert_as_marked(context, "The cells are negative for [CK20].", "biomarker")
    assert_as_marked(context, "[HER2]: negative", "biomarker")


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Family History:\nPlan:\nTreat [asthma]", ["plan"]),
        ("Family History: Plan: treat [asthma]", ["plan"]),
        ("[Cough].\nPMH: [gout]\nA/P: [asthma]", [None, "past_medical_history", "assessment_and_plan"]),
        ("ASSESSMENT & PLAN\r\n\r\n[asthma]", ["assessment_and_plan"]),
        ("## Review of Systems\n[cough]\n**Physical Exam:** [rash]", ["review_of_systems", "physical_exam"]),
        ("1. Chief complaint : [cough]", ["chief_complaint"]),
        ("Received. FINAL DIAGNOSIS. [Carcinoma]. COMMENT: [necrosis].", ["diagnosis", "comment"]),
        ("Exam:\nLungs: [wheeze]\nSkin:\n[rash]", ["physical_exam"] * 2),
        ("The plan: treat [asthma]. She has no history. [Cough].", [None, None]),
        ("S: [cough]\nO: [wheeze]\nA: [asthma]\nP: [inhaler]", ["subjective", "objective", "assessment", "plan"]),
        ("Diagnosis:\nA: [carcinoma]", ["diagnosis"]),
        ("FH: [gout]\nMother: [asthma]\nSeen for [cough]", ["family_history", "family_history", None]),
        ("Family history:\n[gout]\n[asthma]\n\nSeen for [cough]", ["family_history", "family_history", None]),
        ("Family history:\n[gout]\nUNHEARD OF: [cough]", ["family_history", None]),
        ("Allergies: [penicillin]\nTakes [aspirin]", ["allergies", None]),
    ],
)
def test_a_span_stands_in_the_section_of_the_heading_above_it(context, marked, expected):
    assert sections(context, marked) == expected


def test_a_distant_negation_does_not_reach_through_an_endless_sentence(context):
    assert describe(context, "no " + "seen again " * 5000 + "has [asthma]") == [("present", None)]


PIECES = ["no", "Plan", "FH", ":", ". ", "?", "\n", "\r", " ", "-", "1", "İ", "<entity>", "mother", "of", ",", "S"]
PIECES += ["[x]", "[ ]", "(-)", "+", "\t", "  ", "Yes", "No", "x", "___", "_x_", "(", ")", "\\n", "Allergies"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join), st.data())
def test_any_spans_of_any_text_get_one_answer_each(context, text, data):
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)))))
    mentions = tuple(Mention(start, end, "problem") for start, end in zip(cuts[::2], cuts[1::2], strict=False))
    result = context.annotate(AnnotatedNote("n", "test", text, mentions).as_result())
    assert len(result.entities) == len(mentions)


def test_a_cue_that_a_line_end_broke_holds_where_its_tail_is_taken_for_an_entity(context):
    assert describe(context, "The scan is nega-\n[tive] for [embolism].")[1][0] == "absent"


def test_a_long_note_is_decided_in_slices_with_the_same_answers(context, monkeypatch):
    monkeypatch.setattr("notesieve.consumer.annotators.assertion.weights._AT_ONCE", 2)
    assert_as_marked(context, "No [-fever]. Has a [cough]. Denies [-chills]. Has [gout]. No [-rash].")
