import io
import logging
import re

import pypdf
import pytest

from notesieve.shared.feeds import limits
from tests.support.feeds import attachment, b64, cda, document_reference, file, gist, obx, only, oru, pdf, record

SCAN = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "


def at(x, y, text, font="F"):
    return f"BT /{font} 10 Tf {x} {y} Td ({text}) Tj ET "


def column(x, *lines, top=700):
    return [at(x, top - 12 * index, line) for index, line in enumerate(lines) if line]


def read(*drawing, **options):
    return only(file(pdf("".join(drawing), raw=True, **options))).text


LEFT = ("Biopsy shows no sign of", "carcinoma. Margins are", "clear of atypia.")
RIGHT = ("She was started on", "letrozole last spring and", "feels well.")


@pytest.mark.parametrize("drop", [0, 3, 6])
@pytest.mark.parametrize("case", [str, str.upper])
def test_columns_of_prose_are_read_down_between_a_title_and_a_footer(drop, case):
    left, right = list(map(case, LEFT)), list(map(case, RIGHT))
    body = sorted(column(40, *left) + column(240, *right, top=700 - drop), key=lambda line: -int(line.split()[5]))
    text = read(at(40, 600, "Signed"), *body, at(120, 716, "Report of the breast clinic, second visit"))
    assert text.split() == " ".join(["Report of the breast clinic, second visit", *left, *right, "Signed"]).split()
    assert "\n".join(left) in text


def test_three_columns_and_headed_lists_are_read_down():
    assert (
        read(*column(400, *LEFT), *column(220, *RIGHT), *column(40, *LEFT)).split()
        == " ".join(LEFT + RIGHT + LEFT).split()
    )
    lists = column(40, "Drugs:", "aspirin", "insulin") + column(240, "Allergies:", "latex", "sulfa")
    assert read(*lists) == "Drugs:\naspirin\ninsulin\n\nAllergies:\nlatex\nsulfa"


@pytest.mark.parametrize("colon", ["", ":"])
def test_values_drawn_after_their_labels_stand_beside_them(colon):
    labels = column(40, f"Estrogen receptor{colon}", f"Margins{colon}", "", f"HER2{colon}")
    values = column(240, "Positive", "There is no sign of", "tumor at ink.", "Negative")
    rows = ["Estrogen receptor{}\tPositive", "Margins{}\tThere is no sign of tumor at ink.", "HER2{}\tNegative"]
    assert read(*labels, *values) == "\n\n".join(row.format(colon) for row in rows)


def test_a_wrapped_cell_is_read_whole():
    cells = column(40, "A", "", "B") + column(100, "Negative for", "Hodgkin lymphoma", "Nevus")
    assert read(*cells, *column(300, "2 cm", "", "1 cm")) == "A\tNegative for Hodgkin lymphoma\t2 cm\n\nB\tNevus\t1 cm"


def test_a_paragraph_above_a_table_keeps_its_last_line():
    text = read(*column(40, "The scan of the chest shows no sign at all of", "edema.", "Size"), at(140, 676, "2 cm"))
    assert text.endswith("of\nedema.\n\nSize\t2 cm")


def test_a_table_keeps_its_empty_cells():
    cells = column(40, "", "Rash", "Pain") + column(140, "Yes", "", "X") + column(200, "No", "X")
    assert read(*cells) == "\tYes\tNo\n\nRash\t\tX\n\nPain\tX\t"


@pytest.mark.parametrize("shifts", [[(0, 0)], [(0.4, 0)], [(0.3, 0), (0, 0.3), (0.3, 0.3)], [(1, -1)]])
def test_bold_by_overprinting_is_read_once_and_double_letters_stay(shifts):
    text = "Gallbladder 1100 III"
    assert read(*(at(40 + x, 700 + y, text) for x, y in [(0, 0), *shifts])) == text


@pytest.mark.parametrize(
    ("drawing", "text"),
    [
        ("BT /F 10 Tf 40 700 Td (5 ) Tj /S 10 Tf (m) Tj /F 10 Tf (g) Tj ET", "5 µg"),
        ("BT /F 10 Tf 40 700 Td (10) Tj /F 7 Tf 4 Ts (9) Tj /F 10 Tf 0 Ts (/L) Tj ET", "10^9/L"),
        ("BT /F 10 Tf 40 700 Td [(No)-300(go)20(ut)] TJ ET", "No gout"),
        (at(40, 700, "No gout.  No flu.", "M"), "No gout. No flu."),
        ("0 1 -1 0 600 0 cm " + at(40, 488, "gout") + at(40, 500, "No sign of"), "No sign of\ngout"),
        (at(40, 700, "No gout") + "BT /F 40 Tf .7 .7 -.7 .7 40 680 Tm (COPY) Tj ET", "No gout\n\nCOPY"),
    ],
    ids=["symbol", "raised", "kerned", "typewriter", "sideways", "watermark"],
)
def test_a_page_reads_as_it_is_shown(drawing, text):
    assert read(drawing) == text


@pytest.mark.parametrize(
    ("field", "shown"),
    [
        ("/FT/Tx/V(Psoriasis)", "Psoriasis"),
        ("/Parent<</FT/Tx/V<FEFF22650035>>>", "≥5"),
        (r"/FT/Tx/V(Gout\rAsthma)", "Gout\nAsthma"),
        ("/FT/Ch/V(2)/Opt[[(1)(Benign)][(2)(Malignant)]]", "Malignant"),
        ("/FT/Btn/V/Yes/AS/Yes", "☒"),
        ("/Parent<</FT/Btn/V/Other>>/AS/Off", "☐"),
        ("/FT/Tx/V(Unseen)/F 2", ""),
        ("/FT/Btn/Ff 65536", ""),
    ],
)
def test_a_form_s_value_stands_beside_its_label(field, shown):
    widget = f"<</Subtype/Widget/Rect[80 696 300 712]{field}>>"
    assert read(*column(40, "Finding:", "Next"), annotations=widget) == f"Finding: {shown}".strip() + "\nNext"


def test_scanned_pages_are_reported_and_the_rest_is_read():
    note, fault = file(pdf(at(40, 700, "Gout"), SCAN, "", SCAN + at(40, 20, "Fax 4/4"), raw=True))
    assert note.text.startswith("Gout")
    assert (fault.reason, fault.note_id) == ("no_text_layer", "doc") and "pages 2, 4;" in fault.message


def test_an_attachment_s_scanned_page_is_reported_too():
    data = pdf(at(40, 700, "Gout"), SCAN, raw=True)
    for feed in (
        document_reference(attachment(data)),
        oru(obx(f"^AP^PDF^Base64^{b64(data)}", "ED")),
        cda(body=f'<nonXMLBody><text representation="B64">{b64(data)}</text></nonXMLBody>'),
    ):
        note, fault = record(feed)
        assert note.text == "Gout" and "page 2;" in fault.message


def test_a_logo_or_a_scan_with_a_text_layer_is_no_fault():
    logo = SCAN.replace("612 0 0 792", "60 0 0 60")
    assert gist(file(pdf(logo + at(40, 700, "Gout"), SCAN + "".join(column(40, *LEFT * 3)), raw=True))) == ["doc"]


def test_a_pdf_that_opens_without_a_password_is_read():
    writer, output = pypdf.PdfWriter(clone_from=io.BytesIO(pdf("Gout"))), io.BytesIO()
    writer.encrypt("", "owner", algorithm="AES-128")
    writer.write(output)
    assert only(file(output.getvalue())).text == "Gout"


def test_wrong_offsets_and_lengths_are_borne_and_nothing_is_logged(caplog):
    caplog.set_level(logging.DEBUG)
    data = pdf("Gout", "Flu")
    for slip in (b"\n" + data, data.replace(b"/Catalog", b"/Catalog" + b" " * 40), re.sub(rb"th \d\d", b"th 10", data)):
        assert only(file(slip)).text == "Gout\nFlu"
    assert not caplog.records


def test_a_page_that_cannot_be_inflated_is_not_passed_over():
    data = pdf("Gout", "No sign of pneumonia or of effusion")
    start = data.rindex(b"\nstream\n") + 8
    assert "damaged" in only(file(data[:start] + b"????" + data[start + 4 :])).message


@pytest.mark.parametrize(
    "pages",
    [[""] * (limits.MAX_PDF_PAGES + 1), [" " * (limits.MAX_PDF_STREAM_BYTES // 2)] * 3],
    ids=["pages", "drawing"],
)
def test_a_pdf_past_a_limit_is_refused(pages):
    assert gist(file(pdf(*pages, raw=True))) == ["too_large"]
