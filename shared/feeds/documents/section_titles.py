"""Titles for the sections of C-CDA and FHIR documents that give only a LOINC code."""

_CODES = {
    "Addendum": "55107-7 35265-8",
    "Admission diagnosis": "46241-6 42347-5",
    "Allergies": "48765-2",
    "Assessment": "51848-0",
    "Assessment and plan": "51847-2",
    "Chief complaint": "10154-3 46239-0",
    "Clinical history": "22636-5 55752-0",
    "Comment": "22638-1",
    "Complications": "55109-3",
    "Diagnosis": "29548-5 29308-4 22637-3 34574-4",
    "Discharge diagnosis": "11535-2 78375-3",
    "Discharge medications": "10183-2 75311-1",
    "Encounters": "46240-8",
    "Family history": "10157-6",
    "Findings": "18782-3 59776-5 10215-2",
    "Functional status": "47420-5",
    "Gross description": "22634-0",
    "History of present illness": "10164-2",
    "Hospital course": "8648-8",
    "Immunizations": "11369-6",
    "Impression": "19005-8",
    "Indications": "59768-2 18785-6",
    "Instructions": "69730-0 8653-8",
    "Medications": "10160-0 29549-3",
    "Medications on admission": "42346-7",
    "Microscopic description": "22635-7",
    "Objective": "61149-1",
    "Past medical history": "11348-0",
    "Past surgical history": "10167-5",
    "Physical exam": "29545-1 10210-3 10184-0",
    "Plan": "18776-5",
    "Postoperative diagnosis": "10218-6 59769-0",
    "Preoperative diagnosis": "10219-4",
    "Problem list": "11450-4",
    "Procedures": "47519-4 29554-3 8724-7",
    "Reason for referral": "42349-1",
    "Reason for visit": "29299-5",
    "Results": "30954-2 11493-4",
    "Review of systems": "10187-3",
    "Social history": "29762-2",
    "Specimen": "22633-2 59773-2",
    "Subjective": "61150-9",
    "Vital signs": "8716-3",
}
_TITLES = {code: title for title, codes in _CODES.items() for code in codes.split()}


def section_title(title: str, code: str, display: str) -> str:
    """Return one line: the author's title, else the usual one for the code, else the code's name in the document."""
    return " ".join(title.split()) or _TITLES.get(code.strip()) or " ".join(display.split())
