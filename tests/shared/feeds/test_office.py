import io
import subprocess
import sys
import zipfile
from datetime import datetime

import docx
import openpyxl
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from notesieve.shared.events import Note
from notesieve.shared.feeds import limits
from tests.support.feeds import attachment, b64, cda, document_reference, file, gist, obx, only, oru, record


def saved(document):
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()


def word(body, document=None):
    document = document or docx.Document()
    document.element.body.extend(parse_xml(f"<w:body {nsdecls('w', 'r')}>{body}</w:body>"))
    return saved(document)


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(state):
    return f"<w:r><w:fldChar><w:ffData>{state}</w:ffData></w:fldChar><w:instrText>FORM</w:instrText></w:r>"


def book(*sheets):
    workbook = openpyxl.Workbook()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    return workbook


def repacked(data, name, change):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, True, 1) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == name else old.read(part))
    return output.getvalue()


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (
            run("as") + run("thma ", "<w:b/>") + "<w:r><w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/><w:t>c</w:t></w:r>",
            "asthma a\tb\nc",
        ),
        (f"<w:ins>{run('No ')}</w:ins><w:del><w:r><w:delText>flu</w:delText></w:r></w:del>{run('gout')}", "No gout"),
        (run("flu", "<w:vanish/>") + run("flu", "<w:strike/>") + run("Gout", '<w:strike w:val="0"/>'), "Gout"),
        (run("10") + run("9", '<w:vertAlign w:val="superscript"/>'), "10^9"),
        (run("m", '<w:rFonts w:ascii="Symbol"/>') + '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "µ☑"),
        (f"<w:sdt><w:sdtContent><w:hyperlink>{run('Gout')}</w:hyperlink></w:sdtContent></w:sdt>", "Gout"),
        (
            f"{run('Dx')}<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Pick')}</w:sdtContent></w:sdt>",
            "Dx",
        ),
        (field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>') + run(" Gout"), "☒ Gout"),
        (field('<w:checkBox><w:default w:val="0"/></w:checkBox>') + run(" Gout"), "☐ Gout"),
        (field('<w:ddList><w:result w:val="1"/><w:listEntry w:val="A"/><w:listEntry w:val="B"/></w:ddList>'), "B"),
    ],
    ids=range(10),
)
def test_a_word_file_reads_as_it_is_shown(runs, text):
    assert file(word(f"<w:p>{runs}</w:p>"), "n.docx") == [Note(note_id="doc", text=text)]


def test_a_word_table_stands_among_the_paragraphs_with_its_empty_cells():
    document = docx.Document()
    document.styles.add_style("Prompt", 1).font.hidden = True
    document.add_paragraph("Before")
    document.add_paragraph("Type here", "Prompt")
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Wide"
    table.cell(0, 2).text, table.cell(1, 0).text, table.cell(1, 2).text = "No", "Rash", "X"
    document.add_paragraph("After")
    assert only(file(saved(document))).text == "Before\n\nWide\t\tNo\n\nRash\t\tX\n\nAfter"


def test_a_word_file_s_embedded_html_and_footnotes_are_read():
    document = docx.Document()

    def add(name, content, relation):
        return document.part.relate_to(Part(PackURI(name), "text/html", content.encode()), relation)

    chunk = add("/word/chunk.htm", "<p>Gout</p>", RELATIONSHIP_TYPE.A_F_CHUNK)
    notes = f"<w:footnotes {nsdecls('w')}><w:footnote><w:p>{run('Mild')}</w:p></w:footnote></w:footnotes>"
    add("/word/footnotes.xml", notes, RELATIONSHIP_TYPE.FOOTNOTES)
    assert only(file(word(f'<w:altChunk r:id="{chunk}"/>', document))).text == "Gout\n\nMild"


@pytest.mark.parametrize(
    "wrap",
    [
        lambda data: document_reference(attachment(data, "application/octet-stream")),
        lambda data: oru(obx(f"^AP^^Base64^{b64(data)}", "ED")),
        lambda data: cda(body=f'<nonXMLBody><text representation="B64">{b64(data)}</text></nonXMLBody>'),
    ],
    ids=["fhir", "hl7", "cda"],
)
def test_word_and_excel_attachments_are_read(wrap):
    assert only(record(wrap(word(f"<w:p>{run('Gout')}</w:p>")))).text == "Gout"
    workbook = book([["Marker", "Left", "Right"], [], ["ER", None, 0.9]])
    workbook.worksheets[1]["C3"].number_format = "0%"
    assert only(record(wrap(saved(workbook)))).text == "Marker\tLeft\tRight\n\nER\t\t90%"


def test_each_sheet_with_a_header_gives_a_note_a_row():
    moment = datetime(2026, 2, 1, 9, 30)
    first = [
        ["Export"],
        [],
        ["Note ID", "MRN", "Text", "Date"],
        [7, 42, "Gout_x000D_\nFlu", moment],
        [],
        [8.0, None, "Rash"],
    ]
    workbook = book([["Legend"]], first, [["text", "id"], ["Acne", "x"]], [["text", "id"], ["Unseen", "y"]])
    workbook.worksheets[2]["B4"].number_format = "00000"
    workbook.worksheets[4].sheet_state = "hidden"
    understated = repacked(saved(workbook), "xl/worksheets/sheet3.xml", lambda xml: xml.replace(b"A1:D6", b"A1:A1"))
    legend, *notes = file(understated, "n.xlsx")
    assert legend.reason == "other_type"
    assert notes == [
        Note(note_id="7", patient_id="00042", text="Gout\r\nFlu", timestamp=moment),
        Note(note_id="8", text="Rash"),
        Note(note_id="x", text="Acne"),
    ]


def test_an_empty_last_cell_reads_as_it_does_in_csv():
    assert file(saved(book([["id", "text"], [1]]))) == file("id,text\n1,") == [Note(note_id="1", text="")]


def test_a_bad_row_of_a_sheet_costs_only_itself_and_no_warning_quotes_it(recwarn):
    workbook = book([["id", "text", "date"], [1234567890123456789, "a"], [2, "b", 987654321], [3, "c"]])
    workbook.worksheets[1]["C3"].number_format = "yyyy-mm-dd"
    rounded, undated, note = file(saved(workbook))
    assert (rounded.line, undated.line, note.note_id) == (2, 3, "3")
    assert "rounded" in rounded.message and not recwarn


def test_a_workbook_with_no_header_says_which_flags_name_its_columns():
    data = saved(book([["key", "story"], ["k", "Gout"]]))
    assert "--text-column" in only(file(data)).message
    assert gist(file(data, id_column="key", text_column="story")) == ["k"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda xml: xml + b" " * limits.MAX_EXPANDED_BYTES, "too_large"),
        (lambda xml: xml + b"<a/>" * limits.MAX_ITEMS, "too_large"),
        (lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "invalid_xml"),
        (lambda xml: b"<SECRET", "bad_attachment"),
    ],
    ids=["bytes", "tags", "entities", "damaged"],
)
def test_an_office_file_that_is_too_large_or_damaged_is_refused(change, reason):
    for data, part in ((word(""), "word/document.xml"), (saved(book()), "xl/worksheets/sheet1.xml")):
        fault = only(file(repacked(data, part, change)))
        assert fault.reason == reason and "SECRET" not in fault.message


def test_a_small_sheet_of_far_flung_cells_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ITEMS", 50_000)
    assert gist(file(saved(book([{"XFD": 1}] * 4)))) == ["too_large"]


def test_another_archive_or_a_cut_one_is_named_as_such():
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr("note.txt", "Gout")
    assert gist(file(output.getvalue()) + file(word("")[:-99])) == ["unsupported_format", "bad_attachment"]


def test_the_documents_libraries_are_not_imported_until_a_file_needs_them():
    check = "import sys, notesieve.shared.feeds.files; assert not {'docx', 'openpyxl', 'pdfminer'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
