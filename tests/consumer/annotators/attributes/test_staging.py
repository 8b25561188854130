import pytest

from notesieve.attributes.examples import parse_marked
from notesieve.consumer.annotators.row import Annotators

ANNOTATORS = Annotators.load()


def spelled(marked):
    (entity,) = ANNOTATORS.annotate(parse_marked(marked).as_result()).entities
    return " ".join(f"{each.name}={each.value}" for each in entity.attributes)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{S:pTlc pNO}", "t=T1c n=N0 basis=pathological"),
        ("{S:cT3N1M0}", "t=T3 n=N1 m=M0 basis=clinical"),
        ("{S:T2NIMx}", "t=T2 n=N1 m=MX"),
        ("{S:ypTis}", "t=Tis basis=pathological"),
        ("{S:pT2(m) pN1(mi) cM0}", "t=T2 n=N1mi m=M0 basis=pathological"),
        ("{S:p T 4A}", "t=T4a basis=pathological"),
        ("{S:stage 3c}", "group=IIIC"),
        ("{S:Stage lllB}", "group=IIIB"),
        ("{S:stage Ⅳ}", "group=IV"),
        ("{S:FIGO IC1}", "group=IC1"),
        ("{S:stage IIA (T2N0)}", "t=T2 n=N0 group=IIA"),
        ("Clinical stage: {S:IIB}", "group=IIB basis=clinical"),
        ("Primary tumor (pT): {S:2a}", "t=T2a basis=pathological"),
        ("{S:cT2-3}", ""),
        ("{S:stage II or III}", ""),
        ("{S:L1}", ""),
        ("Stage: pT3 {S:L1}", ""),
        ("{S:AJCCpT1c}", "t=T1c basis=pathological"),
        ("{S:mrT3N1}", "t=T3 n=N1"),
        ("{S:stg IIIB}", "group=IIIB"),
        ("{S:Rai stage III}", ""),
        ("[ ] {S:pT3}", ""),
    ],
)
def test_a_stage_gets_its_standard_spelling_or_none(marked, expected):
    assert spelled(marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{G:G2}", "grade=2"),
        ("{G:WHO grade IV}", "grade=4"),
        ("{G:grade 111}", "grade=3"),
        ("{G:grade II/III}", "grade=2"),
        ("Grade: {G:1 of 3}", "grade=1"),
        ("{G:Poorly. differentiated}", "grade=3"),
        ("{G:high-grade}", "grade=high"),
        ("{G:Gleason score 4 + 3 = 7}", "gleason=4+3"),
        ("{G:Gleason 4}", ""),
        ("{G:Grade Group 3}", ""),
        ("{G:Nottingham score 3/9}", ""),
        ("{G:grade 2-3}", ""),
        ("{G:moderately to poorly differentiated}", ""),
    ],
)
def test_a_grade_gets_its_standard_spelling_or_none(marked, expected):
    assert spelled(marked) == expected
