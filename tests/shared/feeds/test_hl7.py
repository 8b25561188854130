import pytest

from tests.support.feeds import b64, file, gist, hl7, mdm, obx, only, oru, pdf, record, rtf, segment


def text(*observations, **header):
    return only(record(oru(*observations, **header))).text


def ed(data, kind="TEXT^RTF^Base64"):
    return obx(f"^{kind}^{data}", "ED")


def escaped(value):
    return value.replace("\\", "\\E\\")


@pytest.mark.parametrize("end", ["\r", "\n", "\r\n", "\r\n\r\n", "\n    "])
def test_any_segment_end_gives_the_lines_in_order_with_their_blanks(end):
    lines = [obx("One"), obx(""), obx('""'), obx("two", "ST"), obx("three", "FT")]
    assert text(*lines, end=end) == "One\n\n\ntwo\nthree"


@pytest.mark.parametrize("end", ["\r", "\n"])
@pytest.mark.parametrize("value", ["Chest pain\nradiating", "Pain\n\nPlan: rest", "History of\nCHF"])
def test_a_bare_line_feed_inside_text_loses_nothing(end, value):
    assert text(obx(value), obx("End"), end=end) == f"{value}\nEnd"


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        (r"N\V and fever", r"N\V and fever"),
        (r"N\V and C\P, D\C home", r"N\V and C\P, D\C home"),
        (r"Code \E\T\E\ stays", r"Code \T\ stays"),
        (r"One~two \R\2 cm", "One\ntwo ~2 cm"),
        (r"An\F\b\S\c\T\d", "An|b^c&d"),
        ("Nausea & 10^9/L", "Nausea & 10^9/L"),
        ("Left | right | both", "Left | right | both"),
        (r"\H\No\N\ fever\.br\Cough\.sp2\\.in+4\End", "No fever\nCough\n\nEnd"),
        (r"Caf\XC3\\XA9\\X0D0A\25 \XB5\g", "Café\r\n25 µg"),
    ],
)
def test_escapes_are_read_in_one_pass_and_bare_delimiters_kept(sent, read):
    assert text(obx(sent, "FT")) == read


def test_the_message_s_own_delimiters_are_used():
    message = oru(obx("One~a\\F\\b")).translate(str.maketrans("|^~\\", "!@*?"))
    assert only(record(message)).text == "One\na!b"
    assert only(record(oru(obx(r"Rib \P\4")).replace("^~\\&", "^~\\&#"))).text == "Rib #4"


@pytest.mark.parametrize(
    ("declared", "codec", "value"),
    [
        ("", "utf-8", "Sjögren ≥"),
        ("", "cp1252", "Crohn’s – 3×½"),
        ("ASCII", "utf-8", "Sjögren"),
        ("8859/1", "latin-1", "Sjögren 25 µg"),
        ("8859/5", "iso8859-5", "Астма"),
        ("UNICODE UTF-8", "cp1252", "Sjögren"),
        ("UNICODE UTF-16", "utf-16", "Sjögren"),
        ("UNICODE UTF-16", "utf-8", "Sjögren"),
        ("GB 18030-2000", "gb18030", "哮喘"),
    ],
)
def test_text_is_decoded_by_msh_18_else_utf_8_else_windows_1252(declared, codec, value):
    data = oru(obx(value), charset=declared).encode(codec)
    assert only(record(data)).text == only(file(data)).text == value


def test_batches_and_mllp_bytes_are_split_and_each_message_has_its_own_charset():
    first, second = oru(obx("Астма"), charset="8859/5").encode("iso8859-5"), oru(obx("Café"), note_id="R2").encode()
    batch = b"FHS|^~\\&|EHR\rBHS|^~\\&|EHR\r" + first + second + b"BTS|2\rFTS|1\r"
    framed = b"\x0b" + first.rstrip() + b"\x1c\r\x0b" + second + b"\x1c\r"
    for data in (batch, framed, first + b"\xef\xbb\xbf" + second):
        assert [note.text for note in record(data)] == ["Астма", "Café"]


@pytest.mark.parametrize(
    ("ids", "patient", "authority"),
    [
        ("111^^^SSA^SS~A7^^^X^PI~M1^^^GENERAL^MR", "M1", "GENERAL"),
        ("111^^^SSA^SS~A7^^^X^PI", "A7", "X"),
        ("~B2~B3", "B2", None),
        ('""', None, None),
    ],
)
def test_the_patient_is_the_record_number_before_any_other(ids, patient, authority):
    note = only(record(oru(obx("Gout."), patient=ids)))
    assert (note.patient_id, note.metadata.get("patient_id_authority")) == (patient, authority)


def test_each_order_is_a_note_of_its_own_patient_and_orders_that_share_a_number_are_one():
    order = [segment("OBR", f3="A"), segment("OBR", f2="B"), segment("OBR", f3="A"), "PID|2||P2", "ORC|RE||C", "OBR|1"]
    message = hl7(
        "ORU^R01", order[0], obx("one"), order[1], obx("two"), order[2], obx("three"), *order[3:], obx("four")
    )
    found = [(note.source, note.note_id, note.patient_id, note.text) for note in record(message)]
    assert found == [
        ("EHR|GENERAL", *rest) for rest in [("A", "P1", "one\nthree"), ("B", "P1", "two"), ("C", "P2", "four")]
    ]


def test_with_no_id_different_notes_get_different_ids_and_a_resent_one_the_same():
    ids = [only(record(oru(obx(value), note_id=""))).note_id for value in ("Gout.", "Asthma.", "Gout.")]
    assert ids[0] == ids[2] != ids[1]
    assert only(record(mdm("T02", "^^77", obx("Gout.")))).note_id == "77"


def test_observation_names_head_their_sections_and_comments_follow():
    observations = [
        obx("Mother: gout", name="Family history"),
        "NTE|1||Phoned.",
        obx("IMPRESSION: flu", name="Impression"),
    ]
    assert text("NTE|1||Order comment", *observations) == "Family history:\nMother: gout\n\nIMPRESSION: flu\n\nPhoned."


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (oru(obx("5.2", "NM"), obx("Pale yellow", "ST"), obx("<0.01"), "NTE|1||Fasting"), "no_text"),
        (oru(obx("Not detected", "ST"), obx("260^Negative^SCT", "CWE")), "no_text"),
        (oru(ed("AAAA", "IM^JPEG^Base64")), "no_text"),
        (mdm("T04", "N1"), "no_text"),
        (mdm("T02", "N1", ed("", "AP^PDF^Base64")), "no_text"),
        (hl7("ADT^A01", obx("Smokes a pack a day")), "other_type"),
        (hl7("ORU^R01"), "invalid_hl7"),
        (oru("junk" + obx("Gout.")), "invalid_hl7"),
        (mdm("T02", "N1", ed("!!!")), "bad_attachment"),
        (mdm("T02", "N1", ed(b64(pdf("")), "AP^PDF^Base64")), "no_text_layer"),
        (oru(ed(b64(b"II*\0"), "IM^TIFF^Base64")), "no_text_layer"),
        (mdm("T02", "N1", obx("//share/n1.pdf^^AP^PDF", "RP")), "unresolved_attachment"),
    ],
    ids=range(12),
)
def test_a_message_with_no_note_is_skipped_and_one_that_hides_its_note_is_a_fault(message, reason):
    assert gist(record(message)) == [reason]


@pytest.mark.parametrize("size", [7, 9, 30, 10_000])
def test_a_document_cut_anywhere_across_segments_is_joined(size):
    document = rtf(r"M\'e9ni\'e8re\par\pard 50 \'b5g")

    def pieces(data):
        return [data[start : start + size] for start in range(0, len(data), size)]

    cuts = [
        [ed(piece) for piece in pieces(b64(document))],
        [ed(b64(piece)) for piece in pieces(document)],
        [ed(piece, "TEXT^RTF^Hex") for piece in pieces(document.encode().hex())],
        [obx(piece, "FT") for piece in pieces(escaped(document))],
        [obx(piece) for piece in pieces(document)],
        [obx(piece) for piece in pieces(b64(document))],
    ]
    assert [text(*cut) for cut in cuts] == ["Ménière\n50 µg"] * len(cuts)


def test_rtf_sent_a_line_at_a_time_keeps_its_paragraphs_and_the_plain_lines_around_it():
    lines = ["Before", r"{\rtf1 One\par", r"Two\par", "}", r"{\rtf1 Three}", "After", "End"]
    assert text(*(obx(escaped(line)) for line in lines)).split() == ["Before", "One", "Two", "Three", "After", "End"]


@pytest.mark.parametrize("kind", ["application^pdf^Base64", "PDF^BASE64", "IM^^Base64", "AP^PDF^", "^PDF^A"])
def test_a_pdf_is_found_however_its_components_are_bent(kind):
    data = b64(pdf("Small effusion."))
    assert text(ed(f"{data[:76]}\\.br\\{data[76:]}", kind)).strip() == "Small effusion."


def test_megabytes_of_base64_and_html_in_a_text_field_are_read():
    assert text(ed(b64(rtf(r"Gout.{\pict " + "ab" * 2_000_000 + "}")))) == "Gout."
    assert text(obx("<html><p>No"), obx("fever</p></html>")) == "No fever"


def test_an_attachment_is_left_out_as_a_rendition_added_as_more_and_reported_if_unreadable():
    assert text(obx("Small left effusion."), ed(b64(rtf("Small left effusion.")))) == "Small left effusion."
    assert text(obx("See attached."), ed(b64(rtf("Small left effusion.")))) == "See attached.\n\nSmall left effusion."
    assert gist(record(oru(obx("See attached."), ed("!!!")))) == ["R1", "bad_attachment"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (mdm("T02", "N", obx("Gout."), completion="PA"), ("N", "preliminary", None, None)),
        (mdm("T06", "N", obx("Gout."), parent="M"), ("N", "final", None, "M")),
        (mdm("T08", "N", obx("Gout."), parent="M"), ("N", "final", None, None)),
        (mdm("T10", "N", obx("Gout."), parent="M", availability="OB"), ("N", "final", "M", None)),
        (mdm("T10", "N", obx("Gout."), parent="N"), ("N", "final", None, None)),
        (mdm("T09", "N", parent="M"), ("M", "retracted", None, None)),
        (mdm("T11", "N", obx("Gout."), patient=""), ("N", "retracted", None, None)),
        (mdm("T03", "N", availability="OB"), ("N", "retracted", None, None)),
        (oru(obx("Gout.", status="P")), ("R1", "preliminary", None, None)),
        (oru(obx("Normal", status="C"), status="C"), ("R1", "final", None, None)),
        (oru(obx("Gout.", status="W")), ("R1", "retracted", None, None)),
        (oru(status="X"), ("R1", "retracted", None, None)),
    ],
    ids=range(12),
)
def test_events_and_status_codes_give_the_note_s_place_in_its_life(message, expected):
    note = only(record(message))
    assert (note.note_id, note.status, note.replaces, note.appends) == expected
    assert (note.text == "") == (note.status == "retracted")


def test_a_deleted_line_is_left_out_and_an_unreadable_replacement_retracts_nothing():
    assert text(obx("Gout."), obx("Sepsis.", status="D")) == "Gout."
    assert gist(record(mdm("T10", "N", ed("!!!"), parent="M"))) == ["bad_attachment"]


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize(("event", "orc_follows"), [("R21", False), ("R22", True), ("R24", True)])
def test_a_cancellation_retracts_its_own_order_wherever_the_orc_stands(event, orc_follows, numbered):
    def order(control, number):
        pair = [segment("ORC", f1=control, f3=number), segment("OBR", f1="1", f3=number if numbered else "")]
        return pair[::-1] if orc_follows else pair

    message = hl7(f"OUL^{event}", *order("OC", "A"), *order("SC", "B"), obx("Gout."))
    assert [(note.note_id, note.status) for note in record(message)] == [("A", "retracted"), ("B", "final")]


def test_a_cancelled_order_spares_another_with_the_same_number():
    assert text(obx("Not done."), segment("OBR", f3="R1", f25="F"), obx("Gout."), status="X") == "Gout."


@pytest.mark.parametrize("status", "MNAP")
def test_an_unfinished_result_is_preliminary(status):
    assert only(record(oru(obx("Gout.", status="C"), status=status))).status == "preliminary"


def test_what_comes_beside_text_that_is_not_sent_again_is_an_addendum():
    unchanged = obx("", status="U", name="Diagnosis")
    first, corrected = (only(record(oru(unchanged, obx(value, name="Comment")))) for value in ("Phoned.", "Faxed."))
    assert (first.appends, first.text) == ("R1", "Phoned.") and first.note_id == corrected.note_id != "R1"
    remark = only(record(oru(unchanged, "NTE|1||Phoned.")))
    assert (remark.appends, remark.text) == ("R1", "Phoned.")
    assert gist(record(oru(unchanged))) == gist(record(oru(unchanged, obx("", status="D")))) == ["no_text"]
    assert gist(record(oru(obx("Gout.", status="U"), obx("", status="U"), obx("Phoned.")))) == ["R1"]


SYNOPTIC = [
    obx("1^Other^L^^^^^^Wedge", "CWE", name="Procedure"),
    obx("^^^2^Adenocarcinoma^L", "CE", name="Histologic type:"),
    segment("OBX", f2="SN", f3="X^Size", f5=">^2.5", f6="cm"),
    obx("3^Pleura~4^Chest wall", "CNE", name="Invades"),
    obx("", "CWE", name="Unanswered"),
]


def test_a_synoptic_report_gives_each_answer_beside_its_question_and_can_be_cancelled():
    lines = [
        "Procedure: Other: Wedge",
        "Histologic type: Adenocarcinoma",
        "Size: >2.5 cm",
        "Invades: Pleura, Chest wall",
    ]
    assert text(*SYNOPTIC) == "\n\n".join(lines)
    assert text(obx("1^Positive", "CWE", name="Estrogen receptor")) == "Estrogen receptor: Positive"
    assert only(record(oru(*SYNOPTIC, status="X"))).status == "retracted"


def test_other_codes_join_a_report_s_text_and_make_no_note_alone():
    coded = obx("1^Yellow", "CWE", name="Colour")
    assert text(obx("Cloudy urine."), coded, obx("6", "NM", name="pH")) == "Cloudy urine.\n\nColour: Yellow"
    indication = segment("OBX", f2="CWE", f3="X^Diagnosis", f5="1^Anemia", f29="QST")
    assert gist(record(oru(coded, indication, obx("6", "NM")))) == gist(record(mdm("T04", "N", coded))) == ["no_text"]


def test_a_social_security_number_is_known_by_its_authority_too():
    assert only(record(oru(obx("Gout."), patient="111^^^&2.16.840.1.113883.4.1&ISO~A7"))).patient_id == "A7"
