"""Cuts a note into sentences, and follows its headings."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from notesieve.consumer.annotators.rules import HEADING, Rules, heading_of
from notesieve.consumer.annotators.words import find_words

Span = tuple[int, int, str]

_LINE_ENDS = "\n\r\f\v\x85\u2028\u2029"
_BREAK = re.compile(rf"[.!?{_LINE_ENDS}](?:(?<=[.!?])[\"')\]]?\s+|(?<![.!?])\s*)")
_LINE_END = re.compile(rf"\r\n|[{_LINE_ENDS}]")
_BULLET = re.compile(r"[-*•·–]\s*|\d{1,2}[.)]\s")
_ASIDE = r"(?:\([^()]{0,24}\) ?)?"  # "Specimen(s):", "Medications (current):"
_HEADING = re.compile(rf"[\s#*=_\[]{{0,20}}+(?:\d\d?\) )?({HEADING}){_ASIDE}[*=\]]*+(:|\.?\s*\Z)[\s*]*")
_FIELD = re.compile(rf"{HEADING}{_ASIDE}:")
# What a form prints apart from its field: "Perineural invasion. Absent."
_ANSWER = re.compile(r"(?:absent|not (?:identified|seen|present)|none (?:identified|seen)) *(?:[.\r\n]|\Z)")

# A line shorter than this was ended by its writer, not by the margin.
_WRAP_WIDTH = 40
# Text after these sections often has no heading, and must not be taken for part of them.
_BRIEF = frozenset({"family_history", "allergies"})
# Single letters also name a specimen's parts, so they count only in this order.
_SOAP = {(None, "s"): "subjective", ("subjective", "o"): "objective", ("objective", "a"): "assessment"}
_SOAP |= {("assessment", "p"): "plan"}


class Sentence(NamedTuple):
    start: int
    end: int
    spans: Sequence[Span]
    section: str | None
    lead: str  # the line that opens the list of which this is an item, such as "denies:"


def sentences(text: str, lower: str, spans: Sequence[Span], rules: Rules) -> Iterator[Sentence]:
    """The sentences that hold spans, each less its heading. Together they hold every span, in order."""
    section: str | None = None
    inline = False  # whether the section's text began on its heading's line
    has_text = False
    lead = ""
    first = line_ends = 0
    for start, end, next_line_ends, last in _cut(text, lower, spans, rules):
        if section in _BRIEF and has_text and line_ends and _leaves(text, lower, start, line_ends, inline, rules):
            section = None
        while (found := _HEADING.match(text, start, end)) and (named := _section_of(found, section, rules)):
            section, start, has_text, lead = named, found.end(), False, ""
            inline = start < end
        has_text = has_text or start < end
        if lead and line_ends and not _BULLET.match(text, start):
            lead = ""
        if last > first:
            yield Sentence(start, end, spans[first:last], section, lead)
        elif lower.endswith(":", start, end):
            lead = lower[max(start, end - _WRAP_WIDTH) : end]
        if lead and not next_line_ends and not text[start:end].isdigit():
            lead = ""
        first, line_ends = last, next_line_ends


def _section_of(heading: re.Match[str], current: str | None, rules: Rules) -> str | None:
    name = heading_of(heading[1])
    if heading[2] == ":":
        return rules.headings.get(name) or _SOAP.get((current, name))
    ends_a_sentence = heading[1][0].islower() and heading.string.startswith(".", heading.end())
    return None if ends_a_sentence else rules.headings.get(name)


def _leaves(text: str, lower: str, start: int, line_ends: int, inline: bool, rules: Rules) -> bool:
    """Whether a new line is no longer part of a brief section."""
    if any(rules.cues.get(word) == "relative" for word in find_words(lower, start, start + 24)):
        return False
    return line_ends > 1 or (inline and not _BULLET.match(text, start)) or _is_title(text, start)


def _is_title(text: str, start: int) -> bool:
    field = _FIELD.match(text, start)
    return field is not None and (field[0].isupper() or _LINE_END.match(text, field.end()) is not None)


def _cut(text: str, lower: str, spans: Sequence[Span], rules: Rules) -> Iterator[tuple[int, int, int, int]]:
    """Each sentence's start and end, the line ends after it, and how many spans have begun by then."""
    start = line_start = begun = 0
    for found in _BREAK.finditer(text):
        at, after = found.span()
        gap = found[0]
        line_ends = 0 if gap == ". " else len(_LINE_END.findall(gap))
        width = at - line_start
        if line_ends:
            line_start = after
        while begun < len(spans) and spans[begun][0] < after:
            begun += 1
        if begun and spans[begun - 1][1] > after:
            continue
        end = start + len(text[start:at].rstrip()) if at > start and text[at - 1].isspace() else at
        if line_ends < 2 and _runs_on(text, lower, start, end, found, width, rules):
            continue
        yield start, at + 1 if gap[0] == "?" else end, line_ends, begun
        if begun == len(spans):
            return
        start = after
    yield start, len(text), 0, len(spans)


def _runs_on(text: str, lower: str, start: int, end: int, gap: re.Match[str], width: int, rules: Rules) -> bool:
    """Whether a full stop or a line end stands inside a sentence."""
    after = gap.end()
    last_word = lower[max(start, end - 12) : end].rpartition(" ")[2].lstrip()
    if gap[0][0] in ".!?":
        if gap[0] != ". " and (width < _WRAP_WIDTH or not gap[0].startswith(".")):
            return False
        word = last_word.lstrip("(")
        if word in rules.joiners or (word in rules.unfinished and text[after : after + 1].islower()):
            return not _FIELD.match(text, after)
        return _ANSWER.match(lower, after) is not None
    if _FIELD.match(text, after) or _BULLET.match(text, after):
        return False
    if _ANSWER.match(lower, after):
        return True
    if last_word.endswith(":"):
        heading = _HEADING.match(text, start, end)
        return not (heading and heading_of(heading[1]) in rules.headings)
    if last_word.endswith((",", "/", "(")) or last_word in rules.joiners:
        return True
    following = text[after : after + 4]
    if following.lower().startswith(("or ", "and ", "nor ")):
        return True
    return width >= _WRAP_WIDTH and _is_wrapped(text, start, gap)


def _is_wrapped(text: str, start: int, gap: re.Match[str]) -> bool:
    """Whether the margin ended a long line. In text that is all of one case, only a full stop to come says so."""
    after = gap.end()
    lower_follows = text[after : after + 1].islower()
    if lower_follows and text[start].isupper():
        return True
    one_case = lower_follows or text[gap.start() - _WRAP_WIDTH : after + 4].isupper()
    return one_case and text.find(".", after, after + 4 * _WRAP_WIDTH) >= 0
