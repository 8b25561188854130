"""Writes a sample as a brat collection."""

import re
from collections.abc import Iterator

from notesieve.corpora.brat import PREFILLED_BY, TYPES_FILE, UNCHECKED
from notesieve.corpora.files import INSTRUCTIONS_FILE
from notesieve.labelling.instructions import instructions
from notesieve.labelling.sheets import Sample, Sheet
from notesieve.shared.errors import ConfigError

NEXT_STEPS = (
    f"Put the folder in brat's data folder. Each note's first word is marked {UNCHECKED}: delete that mark when the "
    "note is done, since only notes without it are read back."
)

_WHEN_DONE = f"When a note is done, delete the {UNCHECKED} mark on its first word. Until then, it does not count."
_TYPE_NAME = re.compile(r"[A-Za-z0-9_-]+")
_WORD = re.compile(r"\S{1,20}")
_LINE = re.compile(r"\S+(?: +\S+)*")
# brat's page counts two units for an emoji, and its server one, so it would store later spans in the wrong place.
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


def files(sample: Sample) -> Iterator[tuple[str, str]]:
    """Yields each file's name and content."""
    if unfit := [label for label in sample.colours if not _TYPE_NAME.fullmatch(label)]:
        raise ConfigError(f"brat's types have only letters, digits, - and _, unlike {unfit[0]!r}: use Label Studio")
    colours = {label: _paler(colour) for label, colour in sample.colours.items()} | {UNCHECKED: "#ff4040"}
    drawing = (f"{label}\tbgColor:{colour}, borderColor:darken" for label, colour in colours.items())
    nesting = f"<OVERLAP>\tArg1:{UNCHECKED}, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    origin = [f"{PREFILLED_BY} {sample.prefilled_by}"] if sample.prefilled_by else []
    yield TYPES_FILE, _lines(*origin, "[entities]", *colours, "[relations]", nesting, "[events]", "[attributes]")
    yield "visual.conf", _lines("[labels]", "[drawing]", *drawing)
    # With its own sentence splitter, brat breaks lines inside spans.
    yield "tools.conf", _lines("[options]", "Sentences\tsplitter:newline", "Validation\tvalidate:all")
    yield INSTRUCTIONS_FILE, instructions(sample, _WHEN_DONE)
    for sheet in sample.sheets:
        text = _TWO_UNITS.sub("\N{REPLACEMENT CHARACTER}", sheet.text)
        yield f"{sheet.name}.txt", text
        yield f"{sheet.name}.ann", _lines(*_annotations(sheet, text))


def _annotations(sheet: Sheet, text: str) -> Iterator[str]:
    """A span that crosses a line break is written as a piece for each line."""
    first_word = _WORD.search(text)
    spans = [(UNCHECKED, *first_word.span())] if first_word else []
    spans += [(entity.label, entity.start, entity.end) for entity in sheet.entities]
    for number, (label, start, end) in enumerate(spans, 1):
        if pieces := list(_LINE.finditer(text, start, end)):
            offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
            yield f"T{number}\t{label} {offsets}\t{' '.join(piece[0] for piece in pieces)}"


def _paler(colour: str) -> str:
    """brat writes a type's name in black on its colour."""
    return "#" + bytes((channel + 255) // 2 for channel in bytes.fromhex(colour[1:])).hex()


def _lines(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)
