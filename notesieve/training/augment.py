"""Varies notes for training: other names for their mentions, and the damage that hospital systems do to text."""

import random
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from notesieve.corpora.notes import AnnotatedNote, Mention
from notesieve.shared.errors import CorpusError
from notesieve.shared.text import decode

Names = Mapping[str, Sequence[str]]

_PLACEHOLDER = re.compile(r"\[\*\*[^\]]*\*\*\]")
_OTHER_PLACEHOLDERS = ("___", "XXX", "[REDACTED]", "****", "<NAME>", "[**Last Name (un) 4821**]", "[**2131-4-9**]")
_MISREADINGS = {"l": "1", "I": "l", "1": "l", "0": "O", "O": "0", "m": "rn", "e": "c", "i": "l", "S": "5", "h": "b"}
_MISREAD_SHARE, _STRAY_STOP_SHARE, _TYPO_SHARE = 0.02, 0.05, 0.04


class Edit(NamedTuple):
    """`text[start:end]` becomes `new`. An edit lies wholly inside a mention or wholly outside."""

    start: int
    end: int
    new: str


def read_names(folder: Path) -> Names:
    """Reads each `<type>.txt` of the folder, which holds one name a line."""
    names = {}
    for path in sorted(folder.glob("*.txt")):
        if listed := [name for line in decode(path.read_bytes()).splitlines() if (name := line.strip())]:
            names[path.stem] = listed
    if not names:
        raise CorpusError(f"{folder} holds no <type>.txt file with names")
    return names


def swap_names(note: AnnotatedNote, names: Names, share: float, rng: random.Random) -> AnnotatedNote:
    """Gives a share of the mentions other names, so that the model meets more of them and learns from context."""
    edits = [
        Edit(each.start, each.end, _cased_like(note.text[each.start : each.end], rng.choice(names[each.label])))
        for each in note.mentions
        if each.label in names and rng.random() < share
    ]
    return _edited(note, edits)


def roughen(note: AnnotatedNote, share: float, rng: random.Random) -> AnnotatedNote:
    """Each kind of damage befalls the note with the chance `share`."""
    for damage in _DAMAGE:
        if rng.random() < share:
            note = _edited(note, damage(note, rng))
    return note


def _cased_like(old: str, new: str) -> str:
    if old.isupper() and len(old) > 6:  # longer than an abbreviation: the line is in capitals
        return new.upper()
    return new[0].upper() + new[1:] if old[:2].istitle() and not old.isupper() else new


def _edited(note: AnnotatedNote, edits: Iterable[Edit]) -> AnnotatedNote:
    """`edits` come in order, and don't overlap."""
    pieces, ends, growth, done = [], [], [], 0
    for start, end, new in edits:
        pieces += [note.text[done:start], new]
        ends.append(done := end)
        growth.append(len(new) - (end - start))
    shifts = [0, *accumulate(growth)]

    def moved(offset: int) -> int:
        return offset + shifts[bisect_right(ends, offset)]

    mentions = tuple(Mention(moved(each.start), moved(each.end), each.label) for each in note.mentions)
    return replace(note, text="".join(pieces) + note.text[done:], mentions=mentions, lookalikes=())


def _one_case(note: AnnotatedNote, rng: random.Random) -> Iterator[Edit]:
    """The note was typed in haste, all in lower case, or comes from a system that knows only capitals."""
    letters, change = rng.choice([("[A-Z]", str.lower), ("[A-Z]", str.lower), ("[a-z]", str.upper)])
    return (Edit(*found.span(), change(found[0])) for found in re.finditer(letters, note.text))


def _other_lines(note: AnnotatedNote, rng: random.Random) -> Iterator[Edit]:
    """The note was wrapped at a fixed width, or lost its line ends on the way."""
    width, lose_line_ends, line_start = rng.randint(50, 90), rng.random() < 0.35, 0
    for found in re.finditer(r"\s+", note.text):
        if "\n" in found[0]:
            line_start = found.end()
            if lose_line_ends:
                yield Edit(*found.span(), rng.choice([" ", "  "]))
        elif not lose_line_ends and found.start() - line_start > width:
            line_start = found.end()
            yield Edit(*found.span(), "\n")


def _other_placeholders(note: AnnotatedNote, rng: random.Random) -> Iterator[Edit]:
    """Every de-identifier leaves its own marks: in place of this corpus's, and after a few words."""
    mark = rng.choice(_OTHER_PLACEHOLDERS)
    for found in re.finditer(rf"{_PLACEHOLDER.pattern}|(?<=[a-z,]) (?=[a-z])", note.text):
        if any(each.start < found.end() and found.start() < each.end for each in note.mentions):
            continue
        if found[0] != " ":
            yield Edit(*found.span(), mark)
        elif rng.random() < 0.02:
            yield Edit(*found.span(), f" {mark} ")


def _scanned(note: AnnotatedNote, rng: random.Random) -> Iterator[Edit]:
    """OCR misreads letters, and puts full stops where the lines ended."""
    for at, character in enumerate(note.text):
        if character in _MISREADINGS and rng.random() < _MISREAD_SHARE:
            yield Edit(at, at + 1, _MISREADINGS[character])
        elif character == " " and note.text[at - 1 : at].isalpha() and rng.random() < _STRAY_STOP_SHARE:
            yield Edit(at, at + 1, ". ")


def _mistyped(note: AnnotatedNote, rng: random.Random) -> Iterator[Edit]:
    """Inside a long word, a letter is dropped, doubled or changes places with the next."""
    for word in re.finditer("[a-z]{6,}", note.text):
        at = rng.randrange(word.start() + 1, word.end() - 2)
        at_an_edge = any(at + 1 in (each.start, each.end) for each in note.mentions)
        if rng.random() < _TYPO_SHARE and not at_an_edge:
            first, second = note.text[at], note.text[at + 1]
            yield Edit(at, at + 2, rng.choice([first, first + first + second, second + first]))


_DAMAGE: tuple[Callable[[AnnotatedNote, random.Random], Iterator[Edit]], ...] = (
    _other_placeholders,
    _mistyped,
    _scanned,
    _other_lines,
    _one_case,
)
