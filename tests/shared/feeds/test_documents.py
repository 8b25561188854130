import io

import pypdf
import pytest

from notesieve.shared.feeds.documents.html import html_text
from notesieve.shared.feeds.documents.rtf import rtf_text
from tests.support.feeds import cda, file, gist, only, pdf, rtf


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<head><title>T</title><style>p{color:red}</style><script>a<b</script></head>Gout", "Gout"),
        ("<table><tr><td>Hb<td><p>13</p><td></td><th>g<tr><td>K</table>End", "Hb\t13\t\tg\n\nK\n\nEnd"),
        ("10<sup>9</sup>/L, 10<sup>-3</sup>, 2<sup>nd</sup>, O<sub>2</sub>", "10^9/L, 10^-3, 2nd, O2"),
        ("as<b>th</b>ma\n  and<br>gout<div>Plan</div><p>Rest</p>", "asthma and\ngout\nPlan\n\nRest"),
        ("<ul><li>No fever<li>cough</ul>", "No fever\n\ncough"),
        ("Has <del>flu </del><s>flu </s><i hidden>flu </i><b style='DISPLAY: none'>flu </b>gout", "Has gout"),
        ("<style>.a,span.b{text-decoration:line-through}</style>Has <span class='x b'>flu </span>gout", "Has gout"),
        ("50 <span style='font-family:Symbol'>m</span>g <font face=Symbol>³</font>7", "50 µg ≥7"),
        ("5&nbsp;&micro;g &amp; <5 mm, Hb <LLN, <!-- flu -->pneu&shy;monia", "5 µg & <5 mm, Hb <LLN, pneumonia"),
        ("<pre>a\n  b</pre>", "a\n  b"),
        ("<html><body>One</body></html><html><body><p>Two", "One\n\nTwo"),
        ("<head><meta charset=iso-8859-1><title/></head><p>Café", "Café"),
        ("<font>a " * 500, " ".join("a" * 500)),
    ],
    ids=range(13),
)
def test_html_reads_as_it_is_shown(html, text):
    assert html_text(html) == text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"50 \'b5g \{a\}\\ b\~c\emdash d", "50 µg {a}\\ b c—d"),
        (r"\u-10179?\u-8638? \u8805\'3f7 {\uc2\u233 ??}\uc0\u233 e", "🙂 ≥7 éée"),
        (r"Has {\v flu }\strike flu \strike0 {\deleted flu }\striked1 flu \plain gout", "Has gout"),
        ("Has{\\strike \ttamoxifen\t}gout{\\v flu\tflu}.", "Has\t\tgout\t."),
        (r"50 {\f1 m}g {\f1\'b3}7 {\f1\u-3987\'6d}g \f1 a\plain a", "50 µg ≥7 µg αa"),
        (r'5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt}}g', "5 µg"),
        (r"{\field{\*\fldinst HYPERLINK x}{\fldrslt gout}}", "gout"),
        (r"{\f2\'c0\'f1} {\f3\'9a\'62\'91\'a7}", "Ас 喘息"),
        (r"10{\super 9}/L 2{\super nd}", "10^9/L 2nd"),
        (r"\trowd Hb\cell 13\cell\row K\cell\row End\par Next\line li" + "\r\nne", "Hb\t13\n\nK\n\nEnd\nNext\nline"),
        (r"{\info{\author A}}{\*\generator B;}{\colortbl;}{\header C}{\pict\bin3 }}}00}Gout", "Gout"),
        (r"{\shp{\*\shpinst{\sp{\sn a}}{\shptxt Gout}}{\shprslt Gout}}", "Gout"),
        ("Café", "Café"),
    ],
    ids=range(13),
)
def test_rtf_reads_as_it_is_shown(body, text):
    assert rtf_text(rtf(body).encode()) == text


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("<tr><th><th>Left<th>Right<tr><td>Rales<td>&nbsp;<td>+", "\tLeft\tRight\n\nRales\t\t+"),
        ("<tr><td><p>Rash</p><td><p>Y</p><td><br><tr><td><td><tr><td><td><td>N", "Rash\tY\t\n\n\t\tN"),
        ("<tr><td rowspan=2>A<td colspan=2>B<td>C<tr><td>D<td>E<td>F", "A\tB\t\tC\n\n\tD\tE\tF"),
        ("<tr><td>A<td><table><tr><td>B<td><td>C</table><td>D", "A\n\nB\t\tC\tD"),
    ],
)
def test_a_cell_stays_in_its_column(rows, text):
    assert html_text(f"<table>{rows}</table>") == text


def test_a_cell_stays_in_its_column_in_rtf_and_cda():
    rows = r"\trowd\cell Y\cell N\cell\row\trowd\pard\intbl Rash\par\cell\par\cell X\cell\row"
    assert rtf_text(rtf(rows).encode()) == "\tY\tN\n\nRash\t\tX"
    assert "Rash\t\t\tX" in only(file(cda('<table><tr><td colspan="2">Rash</td><td/><td>X</td></tr></table>'))).text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<input type=checkbox value=a>Gout<input type=CHECKBOX checked>Flu", "☐ Gout ☒ Flu"),
        ("Smoker <label><input type=radio>Yes</label><input type=radio checked=''>No", "Smoker ☐ Yes ☒ No"),
        (
            "Site: <input value='left breast'><input type=hidden value=x><input type=submit value=Go>",
            "Site: left breast",
        ),
        ("ER <select><option>positive<option selected>negative</select> PR", "ER negative PR"),
        ("<select> <option>None<option>Gout</select><select multiple><option>Flu</select>", "None"),
        ("<p hidden><input type=checkbox checked>Flu</p><font face='Wingdings 2'>R£</font>", "☑☐"),
    ],
)
def test_an_html_form_shows_what_was_filled_in(html, text):
    assert html_text(html) == text


@pytest.mark.parametrize(
    ("state", "result", "shown"),
    [
        (r"\fftype1\ffres1\ffdefres0", "", "☒"),
        (r"\fftype1\ffres0\ffdefres1", "", "☐"),
        (r"\fftype1\ffres25{\*\ffname Check1}\ffdefres1", "", "☒"),
        (r"\fftype1\ffres25\ffdefres0", "", "☐"),
        (r"\fftype1\ffres1", r"\u9746?", "☒"),
        (r"\fftype2\ffres1{\*\ffl Crohn}{\*\ffl M\'e9ni\'e8re}", "", "Ménière"),
        (r"\fftype0{\*\ffname Text1}", "typed", "typed"),
    ],
)
def test_an_rtf_form_shows_what_was_filled_in(state, result, shown):
    field = rf"{{\field{{\*\fldinst{{ FORM }}{{\*\formfield{{{state}}}}}}}{{\fldrslt {result}}}}}"
    assert rtf_text(rtf(f"{field} Gout").encode()) == f"{shown} Gout"


def test_every_page_of_a_pdf_is_read():
    assert only(file(pdf("One\nTwo", "Three"))).text.split() == ["One", "Two", "Three"]


def locked():
    writer, output = pypdf.PdfWriter(clone_from=io.BytesIO(pdf("Gout"))), io.BytesIO()
    writer.encrypt("password")
    writer.write(output)
    return output.getvalue()


@pytest.mark.parametrize(
    ("data", "reason", "cause"),
    [
        (pdf("0 0 9 9 re f", raw=True), "no_text_layer", "OCR"),
        (pdf("Gout")[:200], "bad_attachment", "damaged"),
        (locked(), "bad_attachment", "encrypted"),
        (rtf("Has no fever or")[:-1], "bad_attachment", "cut short"),
        (b"\xd0\xcf\x11\xe0....", "unsupported_format", "Office"),
        (bytes(range(256)) * 4, "unsupported_format", "binary"),
    ],
    ids=range(6),
)
def test_a_document_with_no_readable_text_names_the_cause(data, reason, cause, caplog):
    outcomes = file(data)
    assert gist(outcomes) == [reason] and cause in outcomes[0].message
    assert not caplog.records
