import zlib

import pytest

from tests.support.feeds import b64, cda, gist, only, record, rtf


def related(code, root="1.2.3"):
    parent = f'<parentDocument><id root="{root}" extension="c0"/></parentDocument>'
    return cda("Gout.", f'<relatedDocument typeCode="{code}">{parent}</relatedDocument>')


def test_identity_patient_and_time_come_from_the_header():
    note = only(record(cda("Gout.")))
    assert (note.source, note.note_id, note.patient_id) == ("1.2.3", "c1", "p1")
    assert (note.metadata["patient_id_authority"], note.timestamp.isoformat()) == ("1.2.9", "2026-01-05T10:00:00-05:00")
    assert only(record(cda("Gout.").replace(' extension="c1"', ""))).note_id == "1.2.3"


@pytest.mark.parametrize(
    ("narrative", "text"),
    [
        ("<table><tr><td>Hb</td><td><paragraph>13</paragraph></td></tr><tr><td>K</td></tr></table>", "Hb\t13\n\nK"),
        ("<list><item>No fever</item><item>cough</item></list>", "No fever\n\ncough"),
        ("<paragraph>Has\n    <content>as</content>thma<br/>10<sup>9</sup></paragraph>", "Has asthma\n10^9"),
        ('Has <content revised="delete">sepsis </content>gout<!-- sepsis -->', "Has gout"),
        ("No fever\n   Cough", "No fever\nCough"),
        ("N & V,&nbsp;5 &micro;g\x0c &lt;3", "N & V, 5 µg <3"),
    ],
)
def test_narrative_reads_as_it_is_shown(narrative, text):
    assert only(record(cda(narrative))).text == f"Plan\n{text}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-5"])
def test_the_declared_encoding_is_used(encoding):
    document = f'\n<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?><!-- x -->{cda("Астма")}'
    assert only(record(document.encode(encoding))).text == "Plan\nАстма"


def test_rplc_replaces_apnd_appends_and_xfrm_does_neither():
    notes = [only(record(related(code))) for code in ("RPLC", "APND", "XFRM")]
    assert [(note.replaces, note.appends) for note in notes] == [("c0", None), (None, "c0"), (None, None)]


def test_a_replaced_document_of_another_root_is_retracted_under_that_root():
    note, retraction = record(related("RPLC", root="9.9"))
    assert (note.replaces, retraction.source, retraction.note_id, retraction.status) == (None, "9.9", "c0", "retracted")


def test_an_unstructured_body_is_decoded_and_a_reference_is_a_fault():
    packed = b64(zlib.compress(rtf("Gout.").encode())[2:-4])
    body = f'<nonXMLBody><text representation="B64" compression="DF">{packed}</text></nonXMLBody>'
    assert only(record(cda(body=body))).text == "Gout."
    pointer = '<nonXMLBody><text><reference value="note.pdf"/></text></nonXMLBody>'
    assert gist(record(cda(body=pointer))) == ["unresolved_attachment"]


def test_no_entity_or_dtd_is_loaded(tmp_path):
    (tmp_path / "outside.dtd").write_text('<!ENTITY x "LOADED">')
    declared = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{(tmp_path / "outside.dtd").as_uri()}">]>'
    assert gist(record(declared + cda("Gout &x;"))) == ["invalid_xml"]
    named = f'<!DOCTYPE d SYSTEM "{(tmp_path / "outside.dtd").as_uri()}">'
    assert only(record(named + cda("Gout &x;"))).text == "Plan\nGout"


def test_documents_in_an_envelope_are_found_and_an_empty_or_cut_one_gives_no_note():
    assert gist(record(f"<batch>{cda('Gout.')}{cda()}</batch>")) == ["c1", "no_text"]
    fault = only(record(cda("<SECRET>")))
    assert fault.reason == "invalid_xml" and "SECRET" not in fault.message


@pytest.mark.parametrize(
    ("narrative", "text"),
    [
        ('<content styleCode="xdiv">Gout</content><content styleCode="Bold xBlock">knee</content>', "Gout\nknee"),
        ("<content>Acute gout</content><content>North Clinic</content>", "Acute gout North Clinic"),
        ('<content ID="a">gout</content><content ID="b">asthma</content>', "gout asthma"),
        ('<content>p</content><content styleCode="xUnderline">T3</content>', "pT3"),
        ("<content>HER</content><content>2</content> <content>2.</content><content>5</content>", "HER2 2.5"),
    ],
)
def test_blocks_and_items_are_set_apart_and_one_word_in_two_styles_is_not(narrative, text):
    assert only(record(cda(narrative))).text == f"Plan\n{text}"


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ('<code code="10157-6" displayName="Hx of family member diseases"/>', "Family history"),
        ('<code code="X" displayName="Diet"/><title/>', "Diet"),
        ('<code code="10157-6"/><title>Family\n  illnesses</title>', "Family illnesses"),
    ],
)
def test_a_section_s_title_has_a_line_of_its_own_even_from_a_code(heading, title):
    assert only(record(cda("Gout.").replace("<title>Plan</title>", heading))).text == f"{title}\nGout."


def test_a_social_security_number_is_the_patient_s_id_only_as_a_last_resort():
    number = '<id root="2.16.840.1.113883.4.1" extension="000-11-2222"/>'
    document = cda("Gout.").replace("<patientRole>", f"<patientRole>{number}")
    assert only(record(document)).patient_id == "p1"
    assert only(record(document.replace('extension="p1"', 'nullFlavor="NI"'))).patient_id == "000-11-2222"
