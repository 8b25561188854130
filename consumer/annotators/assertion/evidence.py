"""What the words around an entity say about it, as the features that the weights weigh.

A "kind" is a cue's letter in the sentence's shape, "marks" are the punctuation and entities there, and the "list" is
the run of entities that one stands in.
"""

from collections.abc import Iterable, Iterator

from notesieve.consumer.annotators.assertion.reading import MARGIN, NOT_CUES, Reader, Reading
from notesieve.consumer.annotators.layout import Sentence

TEMPLATES = (
    "section",
    "relatives and kind before",
    "relatives and opening word",
    "opening word",
    "last word of the name",
    "kind before",
    "cue before",
    "kind before and distance",
    "kind before and marks between",
    "two kinds before",
    "word before",
    "two words before",
    "word before the list",
    "shape before",
    "kind after",
    "cue after",
    "kind after and distance",
    "kind after and marks between",
    "word after",
    "two words after",
    "word after the list",
    "shape after",
)
BAGS = ("words before", "words after", "kinds before")

# An entity's label, one value for each of TEMPLATES, and any number for each of BAGS.
Evidence = tuple[str, tuple[str, ...], tuple[list[str], list[str], str]]

# How many words are read on either side. It keeps the time linear in text that never ends a sentence.
_REACH = 48
_DISTANCE = "012334445555" + "6" * _REACH  # a count of plain words, in steps
_NEXT_SENTENCE = 5  # characters
_LIST = "E,()"
_ONLY_CUES = NOT_CUES.encode()


def evidence(reader: Reader, lower: str, sentences: Iterable[Sentence]) -> Iterator[Evidence]:
    """For each span of the sentences."""
    relatives_end = -_NEXT_SENTENCE
    for sentence in sentences:
        reading = reader.read(lower, sentence)
        if sentence.section == "family_history" or "K" in reading.shape:
            relatives, relatives_end = "history ", sentence.end
        elif "F" in reading.shape:
            relatives, relatives_end = "here ", sentence.end
        else:
            relatives = "earlier " if sentence.start - relatives_end < _NEXT_SENTENCE else ""
        yield from _of_sentence(reading, sentence, relatives)


def _of_sentence(reading: Reading, sentence: Sentence, relatives: str) -> Iterator[Evidence]:
    words, shape, heads = reading
    section = sentence.section or ""
    opening = words[MARGIN + (shape[MARGIN] == "-")]
    relatives_and_opening = relatives and relatives + opening
    at = 0
    for span, head in zip(sentence.spans, heads, strict=True):
        at = shape.index("E", at + 1)
        low = at - _REACH if at > _REACH else 0
        left, right = shape[low:at], shape[at + 1 : at + _REACH]

        to_cue = left.rstrip(NOT_CUES) or "."
        kind, between = to_cue[-1], left[len(to_cue) :]
        kinds = to_cue.encode().translate(None, _ONLY_CUES).decode()  # several times faster than str.translate

        from_cue = right.lstrip(NOT_CUES) or "."
        next_kind, next_between = from_cue[0], right[: -len(from_cue)]

        before, after = words[at - 1], words[at + 1]
        values = (
            section,
            relatives + kind,
            relatives_and_opening,
            opening,
            head,
            kind,
            words[low + len(to_cue) - 1],
            kind + _DISTANCE[between.count("w")],
            kind + between.replace("w", "")[-3:],
            kinds[-2:],
            before,
            f"{words[at - 2]} {before}",
            words[low + len(left.rstrip(_LIST)) - 1],
            left[-3:],
            next_kind,
            words[at + 1 + len(next_between)],
            next_kind + _DISTANCE[next_between.count("w")],
            next_kind + next_between.replace("w", "")[:3],
            after,
            f"{after} {words[at + 2]}",
            words[at + 1 + len(right) - len(right.lstrip(_LIST) or ".")],
            right[:3],
        )
        yield span[2], values, (words[at - 8 if at > 10 else MARGIN : at - 1], words[at + 2 : at + 5], kinds[-5:])
