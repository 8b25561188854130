"""What the words around an entity say about it, as the features that the weights weigh.

A "kind" is a cue's letter in the sentence's shape, "marks" are the punctuation and entities there, and the "list" is
the run of entities that one stands in. Sites have stored weights under these names, so a feature never changes its
meaning: add another.
"""

from collections.abc import Iterator
from typing import NamedTuple

from notesieve.consumer.annotators.assertion.reading import MARGIN, NOT_CUES, Reader, Reading
from notesieve.consumer.annotators.document import Document

Feature = tuple[str, str]  # a name and its value

# How many words are read on either side. It keeps the time linear in text that never ends a sentence.
_REACH = 48
_DISTANCE = "012334445555" + "6" * _REACH  # a count of plain words, in steps
_NEXT_SENTENCE = 5  # characters
_LIST = "E,()"
_ONLY_CUES = str.maketrans("", "", NOT_CUES)


class Evidence(NamedTuple):
    label: str
    features: list[Feature]


def evidence(reader: Reader, document: Document) -> Iterator[Evidence]:
    """Gives the evidence of each entity, in order."""
    relatives_end = -_NEXT_SENTENCE
    for sentence in document.sentences:
        reading = reader.read(document.lower, sentence)
        if sentence.section == "family_history" or "K" in reading.shape:
            relatives, relatives_end = "history ", sentence.end
        elif "F" in reading.shape:
            relatives, relatives_end = "here ", sentence.end
        else:
            relatives = "earlier " if sentence.start - relatives_end < _NEXT_SENTENCE else ""
        opening = reading.words[MARGIN + (reading.shape[MARGIN] == "-")]
        of_sentence = [
            ("section", sentence.section or ""),
            ("opening word", opening),
            ("relatives and opening word", relatives and relatives + opening),
        ]
        at = 0
        for (_, _, label), head in zip(sentence.spans, reading.heads, strict=True):
            at = reading.shape.index("E", at + 1)
            of_name = [("last word of the name", head)]
            yield Evidence(label, of_sentence + of_name + _before(reading, at, relatives) + _after(reading, at))


def _before(reading: Reading, at: int, relatives: str) -> list[Feature]:
    words = reading.words
    first = max(at - _REACH, 0)
    shape = reading.shape[first:at]
    up_to_cue = shape.rstrip(NOT_CUES) or "."
    kind, between = up_to_cue[-1], shape[len(up_to_cue) :]
    kinds = up_to_cue.translate(_ONLY_CUES)
    return [
        ("kind before", kind),
        ("cue before", words[first + len(up_to_cue) - 1]),
        ("relatives and kind before", relatives + kind),
        ("kind before and distance", kind + _DISTANCE[between.count("w")]),
        ("kind before and marks between", kind + between.replace("w", "")[-3:]),
        ("two kinds before", kinds[-2:]),
        ("word before", words[at - 1]),
        ("two words before", f"{words[at - 2]} {words[at - 1]}"),
        ("word before the list", words[first + len(shape.rstrip(_LIST)) - 1]),
        ("shape before", shape[-3:]),
        *[("words before", word) for word in words[max(at - 8, MARGIN) : at - 1]],
        *[("kinds before", each) for each in kinds[-5:]],
    ]


def _after(reading: Reading, at: int) -> list[Feature]:
    words = reading.words
    shape = reading.shape[at + 1 : at + _REACH]
    from_cue = shape.lstrip(NOT_CUES) or "."
    kind, between = from_cue[0], shape[: -len(from_cue)]
    rest_of_list = len(shape) - len(shape.lstrip(_LIST) or ".")
    return [
        ("kind after", kind),
        ("cue after", words[at + 1 + len(between)]),
        ("kind after and distance", kind + _DISTANCE[between.count("w")]),
        ("kind after and marks between", kind + between.replace("w", "")[:3]),
        ("word after", words[at + 1]),
        ("two words after", f"{words[at + 1]} {words[at + 2]}"),
        ("word after the list", words[at + 1 + rest_of_list]),
        ("shape after", shape[:3]),
        *[("words after", word) for word in words[at + 2 : at + 5]],
    ]
