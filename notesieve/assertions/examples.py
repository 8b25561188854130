"""Short invented notes that are fitted beside a corpus, so that every plain pattern and every cue has been seen."""

import re
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from notesieve.consumer.annotators.assertion.cues import Cues
from notesieve.corpora.notes import AnnotatedNote, Mention

_MARKED = re.compile(r"\[([-?^]?)([^]]+)\]")
_MARKS = {"": "present", "-": "absent", "?": "possible", "^": "family"}
_FRAMES = {
    "negation": "{cue} [-{name}].",
    "negated": "[-{name}] {cue}.",
    "hedge": "{cue} [?{name}].",
    "relative": "{cue} had [^{name}].",
    "kin": "{cue}, [^{name}].",
    "inert": "{cue} in [{name}].",
}
_NAMES = ("fever", "chest pain", "asthma", "edema", "diabetes", "pneumonia", "bleeding")


def examples(cues: Cues) -> Iterator[AnnotatedNote]:
    for line in Path(__file__).with_name("examples.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            yield parse_marked(line.replace(r"\n", "\n"))
    for (cue, kind), name in zip(cues.kinds.items(), cycle(_NAMES)):
        if kind in _FRAMES:
            yield parse_marked(_FRAMES[kind].format(cue=cue, name=name))


def parse_marked(marked: str, label: str = "problem") -> AnnotatedNote:
    """Reads `No [-fever], has a [cough].`"""
    text, mentions, done = "", [], 0
    for found in _MARKED.finditer(marked):
        text += marked[done : found.start()]
        mentions.append(Mention(len(text), len(text) + len(found[2]), label, _MARKS[found[1]]))
        text += found[2]
        done = found.end()
    return AnnotatedNote(marked, "examples", text + marked[done:], tuple(mentions))
