"""Cuts a note into sentences."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from notesieve.consumer.annotators.words import listed
from notesieve.consumer.ner.characters import LINE_ENDS

Span = tuple[int, int, str]
IsHeading = Callable[[str, int, int], bool]

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_JOINERS = frozenset(listed(_WORDS["joiners"]))
_UNFINISHED = frozenset(listed(_WORDS["unfinished"]))

_BREAK = re.compile(rf"[.!?{LINE_ENDS}](?:(?<=[.!?])[\"')\]]?\s+|(?<![.!?])\s*)")
LINE_END = re.compile(rf"\r\n|[{LINE_ENDS}]")
BULLET = re.compile(r"[-*•·–]\s*|\d{1,2}[.)]\s")
BOX = re.compile(r"\s*(?:_+[xX]_+|[\[(][ xX+-]?[\])]|[☐-☒□■✓✔])")
NAME = r"[^\W\d_][\w /&'-]{0,48}+"  # of a field or a heading: anything longer is a sentence
ASIDE = r"(?:\([^()]{0,24}\) ?)?"  # "Specimen(s):", "Medications (current):"
FIELD = re.compile(rf"{NAME}{ASIDE}:")
# What a form prints apart from its field: "Perineural invasion. Absent."
_ANSWER = re.compile(r"(?:absent|not (?:identified|seen|present)|none (?:identified|seen)) *(?:[.\r\n]|\Z)")
_OPENER = re.compile(r"([^\n:]{1,60}:) *\r?\n\s*\Z")
_HYPHENATED = re.compile(r"[A-Za-z][a-z][-\xad‐]\s+[a-z]{2}")

# A line shorter than this was ended by its writer, not by the margin.
_WRAP_WIDTH = 40


class Sentence(NamedTuple):
    start: int
    end: int
    spans: Sequence[Span]
    section: str | None
    lead: str  # the line that opens the list of which this is an item, such as "denies:"


class Cut(NamedTuple):
    """This is a sentence as it was cut, with any heading still on it."""

    start: int
    end: int
    spans: Sequence[Span]
    line_ends_before: int
    line_ends_after: int


def cut(text: str, lower: str, spans: Sequence[Span], is_heading: IsHeading) -> Iterator[Cut]:
    """Yields the sentences up to the last that holds a span. No span is cut in two."""
    start = line_start = line_ends_before = given = begun = 0
    for gap in _BREAK.finditer(text):
        at, after = gap.span()
        line_ends = 0 if gap[0] == ". " else len(LINE_END.findall(gap[0]))
        width = at - line_start
        if line_ends:
            line_start = after
        while begun < len(spans) and spans[begun][0] < after:
            begun += 1
        if begun and spans[begun - 1][1] > after:
            continue
        end = start + len(text[start:at].rstrip()) if at > start and text[at - 1].isspace() else at
        if line_ends < 2 and _runs_on(text, lower, start, end, gap, width, is_heading):
            continue
        yield Cut(start, at + 1 if text[at] == "?" else end, spans[given:begun], line_ends_before, line_ends)
        if begun == len(spans):
            return
        start, line_ends_before, given = after, line_ends, begun
    yield Cut(start, len(text), spans[given:], line_ends_before, 0)


def is_item(text: str, sentence: Cut) -> bool:
    """Returns whether a line is an item of a list: it has a bullet or a box, or holds a name and nothing else."""
    if BULLET.match(text, sentence.start) or BOX.match(text, sentence.start):
        return True
    spans = sentence.spans
    is_name_alone = bool(spans) and spans[0][0] == sentence.start and sentence.end - spans[-1][1] <= 1
    return is_name_alone and sentence.line_ends_before == 1


def lead_after(text: str, lower: str, sentence: Cut, lead: str) -> str:
    """Returns the line that opens the list which goes on after this sentence, given the sentence's own `lead`."""
    if not sentence.spans and lower.endswith(":", sentence.start, sentence.end):
        lead = lower[max(sentence.start, sentence.end - _WRAP_WIDTH) : sentence.end]
    elif sentence.spans and (opener := _OPENER.match(lower, sentence.start, sentence.spans[0][0])):
        lead = opener[1]  # the first item of a list with no bullets runs on from its opening line
    is_item_number = text[sentence.start : sentence.end].isdigit()
    return lead if sentence.line_ends_after or is_item_number else ""


def _runs_on(
    text: str, lower: str, start: int, end: int, gap: re.Match[str], width: int, is_heading: IsHeading
) -> bool:
    """Returns whether a full stop or a line end stands inside a sentence."""
    after = gap.end()
    last_word = lower[max(start, end - 12) : end].rpartition(" ")[2].lstrip()
    if gap[0] == "? " and (gap.start() == start or text[gap.start() - 1] in " ,;:(-"):
        return True  # "Rash; ? lupus"
    if gap[0][0] in ".!?":
        if gap[0] != ". " and (width < _WRAP_WIDTH or not gap[0].startswith(".")):
            return False
        word = last_word.lstrip("(")
        if word in _JOINERS or (word in _UNFINISHED and text[after : after + 1].islower()):
            return not FIELD.match(text, after)
        return _ANSWER.match(lower, after) is not None
    if FIELD.match(text, after) or BULLET.match(text, after) or BOX.match(text, after):
        return False
    if _ANSWER.match(lower, after) or _HYPHENATED.match(text, max(end - 3, 0)):
        return True
    if last_word.endswith(":"):
        return not is_heading(text, start, end)
    if last_word.endswith((",", "/", "(")) or last_word in _JOINERS:
        return True
    following = text[after : after + 4]
    if following.lower().startswith(("or ", "and ", "nor ")):
        return True
    return width >= _WRAP_WIDTH and _is_wrapped(text, start, gap)


def _is_wrapped(text: str, start: int, gap: re.Match[str]) -> bool:
    """Returns whether the margin ended a long line.

    In text that is all of one case, only a full stop to come says so.
    """
    after = gap.end()
    lower_follows = text[after : after + 1].islower()
    if lower_follows and text[start].isupper():
        return True
    one_case = lower_follows or text[gap.start() - _WRAP_WIDTH : after + 4].isupper()
    return one_case and text.find(".", after, after + 4 * _WRAP_WIDTH) >= 0
