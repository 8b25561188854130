"""Gathers what the words around an entity say about it, as the features that the weights weigh.

A "kind" is a cue's letter in the sentence's shape, "marks" are the punctuation and entities there, and the "list" is
the run of entities that one stands in. Sites have stored weights under these names, so a feature never changes its
meaning: add another.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import NamedTuple

from notesieve.consumer.annotators.assertion.forms.marks import Mark
from notesieve.consumer.annotators.assertion.reading import CUE_LETTERS, MARGIN, NOT_CUES, Reader, Reading
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.layout import Sentence, Span

Feature = tuple[str, str]  # a name and its value

# How many words are read on either side. It keeps the time linear in text that never ends a sentence.
_REACH = 48
_DISTANCE = "012334445555" + "6" * _REACH  # a count of plain words, in steps
_NEXT_SENTENCE = 5  # characters
_PLACES = 5  # a note is read in fifths
_LIST = "E,()"
_FIGURE = re.compile(r"\W{0,4}(?:[a-z]+\W{1,3})?\d")
_GAP = re.compile(r"[\t|]|\S   ")
_GAP_REACH = 120  # characters
_ONLY_CUES = str.maketrans("", "", NOT_CUES)
# A cue does not reach out of its brackets, unless it is all that they hold: "pallor (no cyanosis), edema".
_ASIDE = re.compile(r"\([^()]{2,}\)")
_CUES_AS_WORDS = str.maketrans(dict.fromkeys(CUE_LETTERS.values(), "w"))


class Evidence(NamedTuple):
    label: str
    features: list[Feature]


class _Side(NamedTuple):
    """This is what stands on one side of an entity."""

    kind: str  # of the nearest cue
    cue: str
    features: list[Feature]


def evidence(reader: Reader, document: Document, marks: Mapping[Span, Mark]) -> Iterator[Evidence]:
    """Gives the evidence of each entity, in order."""
    lower = document.lower
    names: set[str] = set()
    relatives_end = -_NEXT_SENTENCE
    for sentence in document.sentences:
        reading = reader.read(lower, sentence)
        if sentence.section == "family_history" or "K" in reading.shape:
            relatives, relatives_end = "history ", sentence.end
        elif "F" in reading.shape:
            relatives, relatives_end = "here ", sentence.end
        else:
            relatives = "earlier " if sentence.start - relatives_end < _NEXT_SENTENCE else ""
        section = sentence.section or ""
        place = str(_PLACES * sentence.start // max(len(lower), 1))
        opening = reading.words[MARGIN + (reading.shape[MARGIN] == "-")]
        text = lower[sentence.start : sentence.end]
        has_gap = "\t" in text or "|" in text or "   " in text
        at = 0
        for span, head in zip(sentence.spans, reading.heads, strict=True):
            start, end, label = span
            at = reading.shape.index("E", at + 1)
            before, after = _before(reading, at), _after(reading, at)
            name = lower[start:end]
            # A test with no cue and no figure is a result early in a note, and an order near its end.
            kinds_and_figure = before.kind + after.kind + ("9" if _FIGURE.match(lower, end, sentence.end) else "")
            is_across_gap = has_gap and _is_across_gap(lower, sentence, before.cue, start)
            features = [
                ("section", section),
                ("opening word", opening),
                ("relatives and opening word", relatives and relatives + opening),
                ("relatives and kind before", relatives + before.kind),
                ("last word of the name", head),
                ("first word of the name", name.partition(" ")[0]),
                ("named earlier", "yes" if name in names else "no"),
                ("mark of a form", marks.get(span, "")),
                ("place in the note", place),
                ("place, kinds and figure", place + kinds_and_figure),
                ("section, kinds and figure", section + kinds_and_figure),
                ("kind before, across a gap", before.kind if is_across_gap else ""),
                *before.features,
                *after.features,
            ]
            names.add(name)
            yield Evidence(label, features)


def _is_across_gap(lower: str, sentence: Sentence, cue: str, start: int) -> bool:
    cue_start = lower.rfind(cue, max(sentence.start, start - _GAP_REACH), start)
    return cue_start >= 0 and _GAP.search(lower, cue_start, start) is not None


def _before(reading: Reading, at: int) -> _Side:
    words = reading.words
    first = max(at - _REACH, 0)
    shape = reading.shape[first:at]
    if ")" in shape:
        shape = _ASIDE.sub(lambda aside: aside[0].translate(_CUES_AS_WORDS), shape)
    up_to_cue = shape.rstrip(NOT_CUES) or "."
    kind, cue, between = up_to_cue[-1], words[first + len(up_to_cue) - 1], shape[len(up_to_cue) :]
    kinds = up_to_cue.translate(_ONLY_CUES)
    list_start = first + len(shape.rstrip(_LIST))
    before_list = words[list_start - 1]
    features = [
        ("kind before", kind),
        ("cue before", cue),
        ("kind before and distance", kind + _DISTANCE[between.count("w")]),
        ("kind before and marks between", kind + between.replace("w", "")[-3:]),
        ("two kinds before", kinds[-2:]),
        ("word before", words[at - 1]),
        ("two words before", f"{words[at - 2]} {words[at - 1]}"),
        ("word before the list", before_list),
        ("two words before the list", f"{words[list_start - 2]} {before_list}"),
        ("kind and word before the list", f"{kind} {before_list}"),
        ("shape before", shape[-3:]),
        *zip(repeat("words before"), words[max(at - 8, MARGIN) : at - 1]),
        *zip(repeat("kinds before"), kinds[-5:]),
    ]
    return _Side(kind, cue, features)


def _after(reading: Reading, at: int) -> _Side:
    words = reading.words
    shape = reading.shape[at + 1 : at + _REACH]
    from_cue = shape.lstrip(NOT_CUES) or "."
    kind, between = from_cue[0], shape[: -len(from_cue)]
    cue = words[at + 1 + len(between)]
    rest_of_list = len(shape) - len(shape.lstrip(_LIST) or ".")
    features = [
        ("kind after", kind),
        ("cue after", cue),
        ("kind after and distance", kind + _DISTANCE[between.count("w")]),
        ("kind after and marks between", kind + between.replace("w", "")[:3]),
        ("word after", words[at + 1]),
        ("two words after", f"{words[at + 1]} {words[at + 2]}"),
        ("word after the list", words[at + 1 + rest_of_list]),
        ("shape after", shape[:3]),
        *zip(repeat("words after"), words[at + 2 : at + 5]),
    ]
    return _Side(kind, cue, features)
