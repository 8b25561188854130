"""Reads short invented notes that are fitted beside a corpus: the layouts and the wordings that it is short of."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from notesieve.consumer.annotators.attributes.lexicon import Lexicon
from notesieve.consumer.annotators.attributes.senses import LABELS
from notesieve.consumer.results import Attribute
from notesieve.corpora import AnnotatedNote, Mention

_MARKED = re.compile(r"\{([A-Z]):([^{}|]+)(?:\|([^{}]+))?\}")
_LABEL_OF = {letter: label for label, letter in LABELS.items()}


def examples() -> Iterator[AnnotatedNote]:
    for line in Path(__file__).with_name("examples.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            yield parse_marked(line.replace(r"\n", "\n").replace(r"\t", "\t"))


def parse_marked(marked: str) -> AnnotatedNote:
    """Reads `{B:ER|positive;value=95%} 95%`. The letter is the type's symbol, and a fixed value needs no name."""
    text, mentions, done = "", [], 0
    for found in _MARKED.finditer(marked):
        letter, name, facts = found.groups("")
        text += marked[done : found.start()]
        attributes = tuple(_attribute(fact) for fact in facts.split(";") if fact)
        mentions.append(Mention(len(text), len(text) + len(name), _LABEL_OF[letter], attributes=attributes))
        text += name
        done = found.end()
    return AnnotatedNote(marked, "examples", text + marked[done:], tuple(mentions))


def _attribute(fact: str) -> Attribute:
    name, is_named, value = fact.partition("=")
    return Attribute(name, value) if is_named else Attribute(_name_by_value()[fact], fact)


@cache
def _name_by_value() -> dict[str, str]:
    return {value: name for readings in Lexicon.load().readings.values() for name, value in readings}
