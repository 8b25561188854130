"""Reads a sentence as a row of words, in which each cue and each entity is a single word."""

import re
import unicodedata
from itertools import repeat
from typing import NamedTuple

from notesieve.consumer.annotators.assertion.cues import Cues
from notesieve.consumer.annotators.layout import Sentence
from notesieve.consumer.annotators.words import Phrases, find_words

ENTITY = "<entity>"
EDGE = "<edge>"
MARGIN = 3  # edges on either side, so that every entity has neighbours

# One letter for each word gives a sentence's shape: "No fever or rash today" is "...NE,Ew...". String methods then
# search it many times faster than a loop over the words could.
CUE_LETTERS = {
    "negation": "N",
    "negator": "O",
    "negated": "A",
    "hedge": "H",
    "hedged": "Q",
    "warning": "R",
    "condition": "C",
    "modal": "M",
    "intent": "I",
    "future": "T",
    "change": "G",
    "fact": "D",
    "affirmation": "Y",
    "as_needed": "Z",
    "relative": "F",
    "companion": "W",
    "witness": "V",
    "kin": "K",
    "patient": "P",
    "turn": "B",
    "inert": "X",
}
_OTHER_LETTERS = {
    ENTITY: "E",
    EDGE: ".",
    ":": ":",
    "(": "(",
    ")": ")",
    "with": "&",
    "for": "f",
    "+": "+",
    "-": "-",
    "–": "-",
    "=": ":",
}
_OTHER_LETTERS |= dict.fromkeys((",", "and", "or", "/", "&"), ",")
_OTHER_LETTERS |= dict.fromkeys(("is", "are", "was", "were", "has", "had", "have"), "v")
NOT_CUES = "w" + "".join(set(_OTHER_LETTERS.values()) - {"."})

# A removed name, or what a word processor leaves inside a word.
_NOISE = re.compile(r"\[\*\*[^\]]{0,80}\]|[-\xad‐](?<=[a-z]{2}.)[\r\n]\s*(?=[a-z])|[\xad\u200b-\u200d\ufeff]")

_BROKEN_WORD, _LONGEST_HALF = re.compile(r"\b[a-z]{2,}[-\xad‐] *\r?\n *\Z"), 24
_NAIVE = re.compile(r"[- ]na[iï]ve\Z")


class Reading(NamedTuple):
    words: list[str]
    shape: str
    heads: list[str]  # each entity's last word


class Reader:
    def __init__(self, cues: Cues) -> None:
        self._edge_negators = cues.edge_negators
        self._phrases = Phrases(cues.kinds)
        self._letters = {cue: CUE_LETTERS[kind] for cue, kind in cues.kinds.items()} | _OTHER_LETTERS

    def read(self, lower: str, sentence: Sentence) -> Reading:
        at, stop, spans, _, lead = sentence
        negators = self._edge_negators
        words = [EDGE] * MARGIN
        heads = []
        if lead:
            words += find_words(lead)
        text = lower[min(at, spans[0][0]) : stop]
        is_plain = text.isascii() and text.isprintable() and "[**" not in text  # as most sentences are
        words_in = find_words if is_plain else _words_in
        for start, end, _ in spans:
            # The model may take the tail of "nega-/tive" for an entity. That word is still read, whole and after it.
            broken = None if is_plain else _BROKEN_WORD.search(lower, max(at, start - _LONGEST_HALF), start)
            words += words_in(lower, at, broken.start() if broken else start)
            written = lower[start:end]
            name = (_NAIVE.sub(" naive", written) if written.endswith("ve") else written).split() or [""]
            if negators.isdisjoint(name):
                words.append(ENTITY)
            else:
                before, name, after = _peeled(name, negators)
                words += (*before, ENTITY, *after)
            heads.append(name[-1])
            at = broken.start() if broken else end
        words += words_in(lower, at, stop)
        words += [EDGE] * MARGIN
        words = self._phrases.joined(words)
        return Reading(words, "".join(map(self._letters.get, words, repeat("w"))), heads)


def _words_in(lower: str, start: int, end: int) -> list[str]:
    """Returns the words as their writer meant them, with no ligature and no hyphen from a line's end."""
    return find_words(_NOISE.sub("", unicodedata.normalize("NFKC", lower[start:end])))


def _peeled(name: list[str], negators: frozenset[str]) -> tuple[list[str], list[str], list[str]]:
    """Returns a name apart from a negation at its edge: "no rash", "with no rash", "gout with no"."""
    lead = 2 if name[0] in ("with", "and") else 1
    if len(name) > lead and name[lead - 1] in negators:
        return name[:lead], name[lead:], []
    if len(name) > 1 and name[-1] in negators:
        return [], name[:-1], name[-1:]
    return [], name, []
