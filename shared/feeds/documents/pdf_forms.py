"""Reads what was filled into a PDF's form, which lies outside the page's own drawing."""

from collections.abc import Iterator
from typing import Any

from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import PDFStream, dict_value, int_value, list_value, num_value, resolve1
from pdfminer.psparser import LIT, PSLiteral
from pdfminer.utils import Matrix, apply_matrix_rect, decode_text

from notesieve.shared.feeds.documents.glyphs import box
from notesieve.shared.feeds.documents.reading_order import Word
from notesieve.shared.feeds.limits import MAX_DEPTH

_HIDDEN = 1 << 1  # among an annotation's flags
_PASSWORD_OR_PUSH_BUTTON = 1 << 13 | 1 << 16  # among a field's flags
_TEXT_HEIGHT = 10
_TALLEST_LINE = 30  # a taller field is filled from its top, and a lower one along its middle


def field_words(page: PDFPage, matrix: Matrix) -> Iterator[Word]:
    for annotation in map(dict_value, list_value(page.annots or [])):
        corners = [num_value(number) for number in list_value(annotation.get("Rect", []))]
        if len(corners) == 4 and not int_value(annotation.get("F", 0)) & _HIDDEN and (text := _shown(annotation)):
            left, bottom, right, top = apply_matrix_rect(matrix, (corners[0], corners[1], corners[2], corners[3]))
            middle = (top + bottom) / 2 if top - bottom <= _TALLEST_LINE else top - 0.8 * _TEXT_HEIGHT
            yield Word("\n".join(text.splitlines()), left, right, middle, _TEXT_HEIGHT, ends_in_space=True)


def _shown(annotation: dict[str, Any]) -> str:
    subtype = resolve1(annotation.get("Subtype"))
    if subtype is LIT("FreeText"):  # typed on to a form that has no fields
        return _string(annotation.get("Contents"))
    if subtype is not LIT("Widget") or int_value(_inherited(annotation, "Ff") or 0) & _PASSWORD_OR_PUSH_BUTTON:
        return ""
    value = _inherited(annotation, "V")
    if _inherited(annotation, "FT") is LIT("Btn"):
        return box(_string(annotation.get("AS", value)) not in ("", "Off"))
    options = map(resolve1, list_value(_inherited(annotation, "Opt") or []))
    labels = {_string(option[0]): _string(option[-1]) for option in options if option and isinstance(option, list)}
    chosen = map(_string, value if isinstance(value, list) else [value])
    return ", ".join(labels.get(choice, choice) for choice in chosen)


def _inherited(field: dict[str, Any], key: str) -> Any:
    for _ in range(MAX_DEPTH):
        if key in field or "Parent" not in field:
            break
        field = dict_value(field["Parent"])
    return resolve1(field.get(key))


def _string(value: object) -> str:
    match resolve1(value):
        case bytes() as data:
            return decode_text(data).strip()
        case PDFStream() as stream:
            return decode_text(stream.get_data()).strip()
        case PSLiteral() as literal:
            return str(literal.name)
    return ""
