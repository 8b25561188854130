"""Holds the colours, and makes users' text harmless to a terminal."""

import re
import zlib

from rich.style import Style

from notesieve.shared.events import Assertion

# Middle tones, which can be read on dark and on light backgrounds.
_COLOURS = {
    "biomarker": "#af87ff",
    "histology": "#ff5faf",
    "tumor": "#ff5f5f",
    "grade": "#d7af5f",
    "stage": "#afaf00",
    "surgery": "#00afaf",
    "medication": "#5faf5f",
    "treatment": "#5fafd7",
    "problem": "#ff875f",
    "test": "#5f87ff",
}
_PALETTE = tuple(_COLOURS.values())

ASSERTION_STYLES: dict[Assertion, Style] = {
    "present": Style(bold=True),
    "absent": Style(strike=True),
    "possible": Style(italic=True),
    "family": Style(underline=True),
}
FAINT = Style(color="#8a8a8a")
WEAK = Style(color="#000000", bgcolor="#ffd75f")

_LINE_END = re.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
# Escape codes and the other controls, and the marks that reorder a line.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def label_style(label: str) -> Style:
    return Style(color=_COLOURS.get(label) or _PALETTE[zlib.crc32(label.encode()) % len(_PALETTE)])


def harmless(text: str) -> str:
    return _CONTROL.sub("\ufffd", _LINE_END.sub("\n", text))


def one_line(text: str) -> str:
    return " ".join(harmless(text).split())
