"""Reads the phrases that bear on an assertion."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from notesieve.consumer.annotators.words import listed, phrase_of

CUES_FILE = Path(__file__).with_suffix(".toml")


@dataclass(frozen=True)
class Cues:
    kinds: Mapping[str, str]  # a phrase's kind
    edge_negators: frozenset[str]


def load_cues() -> Cues:
    stored = tomllib.loads(CUES_FILE.read_text(encoding="utf-8"))
    kinds = {phrase_of(cue): kind for kind, cues in stored["cues"].items() for cue in listed(cues)}
    return Cues(kinds, frozenset(listed(stored["edge_negators"])))
