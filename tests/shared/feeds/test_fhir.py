import gzip

import pytest

from tests.support.feeds import attachment, b64, bundle, cda, document_reference, file, gist, only, pdf, record, rtf

GOUT = attachment("Has gout.")


def text(*attachments, **fields):
    return only(record(document_reference(*attachments, **fields))).text


def report(**fields):
    return {"resourceType": "DiagnosticReport", "id": "r1", **fields}


@pytest.mark.parametrize(
    ("data", "content_type"),
    [
        (rtf("Has gout."), "text/plain"),
        ("<html><p>Has gout.", "application/pdf"),
        ("Has <b>gout</b>.", "text/html"),
        ("Has gout.", "text/rtf"),
        (pdf("Has gout."), "text/plain"),
        ("Has gout.".encode("utf-16"), "text/plain; charset=utf-8"),
        (gzip.compress(b"Has gout."), ""),
        (cda(body="<nonXMLBody><text>Has gout.</text></nonXMLBody>"), "application/xml"),
    ],
    ids=range(8),
)
def test_the_bytes_decide_an_attachment_s_format(data, content_type):
    assert text(attachment(data, content_type)).strip() == "Has gout."


def test_a_declared_charset_is_used_and_plain_text_is_not_trimmed():
    assert text(attachment("\nАстма\r\n".encode("cp1251"), 'Text/Plain; charset="windows-1251"')) == "\nАстма\r\n"


def test_renditions_give_one_text_and_parts_are_joined():
    assert (
        text(attachment(pdf("Clinic\nHas gout."), "application/pdf"), GOUT, {"url": "http://x.invalid"}) == "Has gout."
    )
    assert text(attachment("Left knee."), attachment("Right knee.")) == "Left knee.\n\nRight knee."
    assert gist(record(document_reference(GOUT, {"contentType": "text/plain", "data": "!"}))) == [
        "d1",
        "bad_attachment",
    ]


@pytest.mark.parametrize("url", ["Binary/b1", "https://ehr.invalid/Binary/b1/_history/2", "urn:uuid:77"])
def test_a_url_is_resolved_inside_its_bundle_and_is_otherwise_a_fault(url):
    binary = {"fullUrl": "urn:uuid:77", "resource": {"resourceType": "Binary", "id": "b1", **GOUT}}
    note = document_reference({"url": url})
    assert only(record(bundle(note, binary))).text == "Has gout."
    fault = only(record(note))
    assert (fault.reason, fault.source, fault.note_id) == ("unresolved_attachment", "fhir/DocumentReference", "d1")


def test_contained_binaries_and_data_urls_are_read():
    assert text({"url": "#b"}, contained=[{"resourceType": "Binary", "id": "b", **GOUT}]) == "Has gout."
    assert text({"url": f"data:text/plain;base64,{b64('Has gout.')}"}) == "Has gout."


def test_a_conclusion_is_added_unless_the_form_says_it():
    assert only(record(report(presentedForm=[GOUT], conclusion="gout"))).text == "Has gout."
    assert only(record(report(presentedForm=[GOUT], conclusion="Rest."))).text == "Has gout.\n\nRest."
    assert gist(record(report(presentedForm=[{"url": "x"}], conclusion="Rest."))) == ["r1", "unresolved_attachment"]
    assert gist(record(report(result=[{"reference": "Observation/1"}]))) == ["no_text"]


def test_a_composition_s_sections_read_alike_in_json_and_xml():
    div = '<div xmlns="http://www.w3.org/1999/xhtml"><p>No &amp;lt; gout</p></div>'
    as_json = {
        "resourceType": "Composition",
        "id": "c",
        "section": [{"title": "A", "section": [{"text": {"div": div}}]}],
    }
    as_xml = (
        '<Bundle xmlns="http://hl7.org/fhir"><entry><resource><Composition><id value="c"/><section><title value="A"/>'
        f"<section><text>{div}</text></section></section></Composition></resource></entry></Bundle>"
    )
    assert only(record(as_json)).text == "A\n\nNo &lt; gout"
    assert record(as_xml) == record(as_json)


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"status": "superseded"}, "final"),
        ({"status": "entered-in-error"}, "retracted"),
        ({"status": "current", "docStatus": "entered-in-error"}, "retracted"),
        ({"docStatus": "preliminary"}, "preliminary"),
        ({"docStatus": "amended"}, "final"),
    ],
)
def test_status_codes_map_to_ours(fields, status):
    note = only(record(document_reference(GOUT, **fields)))
    assert (note.status, note.text) == (status, "" if status == "retracted" else "Has gout.")


def test_every_replaced_note_is_retracted_and_an_appended_one_is_not():
    relations = [("replaces", "a"), ("replaces", "b/_history/3"), ("appends", "c"), ("transforms", "e")]
    related = [{"code": code, "target": {"reference": f"DocumentReference/{target}"}} for code, target in relations]
    note, retraction = record(document_reference(GOUT, relatesTo=related))
    assert (note.replaces, note.appends, retraction.note_id, retraction.status) == ("a", "c", "b", "retracted")


def test_a_history_is_read_oldest_first_and_a_deletion_retracts():
    versions = [document_reference(GOUT, meta={"lastUpdated": f"1970-01-01T00:00:0{second}Z"}) for second in (2, 1)]
    deletion = {"request": {"method": "DELETE", "url": "DocumentReference/d1"}}
    notes = record(bundle(deletion, *versions, type="history"))
    assert [(note.revision, note.status) for note in notes] == [(1000, "final"), (2000, "final"), (None, "retracted")]


def test_a_deletions_options_are_no_part_of_the_id():
    (note,) = record(bundle({"request": {"method": "DELETE", "url": "DocumentReference/d1?_cascade=delete"}}))
    assert (note.note_id, note.status) == ("d1", "retracted")


@pytest.mark.parametrize("base", ["", "https://ehr.invalid/fhir/"])
def test_a_deletion_by_search_is_a_fault_and_not_passed_over(base):
    url = f"{base}DocumentReference?identifier=https://ehr.invalid/notes|d1"
    (fault,) = record(bundle({"request": {"method": "DELETE", "url": url}}))
    assert fault.reason == "invalid_fhir"
    assert "DELETE" in fault.message and "d1" not in fault.message


@pytest.mark.parametrize(
    "subject",
    [
        {"reference": "https://ehr.invalid/Patient/p7/_history/1"},
        {"reference": "urn:uuid:p7"},
        {"reference": "Patient?identifier=urn:mrn|p7"},
        {"reference": "Patient?identifier=urn%3Amrn%7Cp7&active=true"},
        {"reference": "Patient?_id=p7"},
        {"identifier": {"value": "p7"}},
    ],
)
def test_the_patient_is_found_in_any_kind_of_reference(subject):
    assert only(record(document_reference(GOUT, subject=subject))).patient_id == "p7"


def test_the_source_is_the_feed_s_name_and_the_resource_type():
    assert only(file(document_reference(GOUT), source="north")).source == "north/DocumentReference"


def test_other_resources_are_skipped_and_a_bad_one_costs_only_itself():
    patient = {"resourceType": "Patient", "id": "p1"}
    assert gist(record(patient)) == gist(record(bundle(patient, patient))) == ["other_type"]
    broken = document_reference(attachment(b"\x89PNG\r\n"), id="d2")
    assert gist(record(bundle(patient, broken, bundle(document_reference(GOUT))))) == ["no_text_layer", "d1"]


RESULTS = {"result": [{"reference": "Observation/o1"}]}


@pytest.mark.parametrize(
    ("status", "words", "fields", "is_note"),
    [
        ("additional", "Small effusion.", {}, True),
        ("generated", "Small effusion.", {}, True),
        ("generated", "Skin: melanoma.", RESULTS, True),
        ("additional", "The left ventricle is mildly dilated today.", RESULTS, True),
        ("generated", "Sodium 140", RESULTS, False),
        ("additional", "Sodium 140 mmol/L", {}, False),
        ("generated", "Generated Narrative: id r1, pathology", {}, False),
        ("empty", "Nothing here", {}, False),
    ],
)
def test_a_report_s_own_narrative_is_read_unless_it_is_a_lab_s_or_stock_text(status, words, fields, is_note):
    outcome = only(record(report(text={"status": status, "div": f"<div><p>{words}</p></div>"}, **fields)))
    assert getattr(outcome, "text", None) == (words if is_note else None)


def test_an_attachment_is_preferred_to_the_narrative():
    assert only(record(report(presentedForm=[GOUT], text={"div": "<div>A report</div>"}))).text == "Has gout."


def test_a_synoptic_report_s_coded_answers_are_read_and_a_lab_s_are_not():
    def answered(question, answer):
        value = {"code": {"text": question}, "valueCodeableConcept": {"coding": [{"display": answer}]}}
        return record(bundle(report(**RESULTS), {"resourceType": "Observation", "id": "o1", **value}))

    assert only(answered("Histologic type", "Seminoma")).text == "Histologic type: Seminoma"
    assert gist(answered("Influenza A", "Not detected")) == ["no_text"]


def test_a_contained_patient_is_not_known_by_a_social_security_number():
    ids = [{"system": "http://hl7.org/fhir/sid/us-ssn", "value": "000112222"}, {"value": "p7"}]
    patient = {"resourceType": "Patient", "id": "p", "identifier": ids}
    assert only(record(document_reference(GOUT, subject={"reference": "#p"}, contained=[patient]))).patient_id == "p7"


def test_a_search_by_anything_but_an_id_names_no_patient():
    subject = {"reference": "Patient?family=Roe&birthdate=1970"}
    assert only(record(document_reference(GOUT, subject=subject))).patient_id is None
