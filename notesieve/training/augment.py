"""Swaps mentions for other names of their type, so that the model learns from context and meets more names."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from notesieve.corpora.notes import AnnotatedNote, Mention
from shared.errors import CorpusError

Names = Mapping[str, Sequence[str]]


def read_names(folder: Path) -> Names:
    """`<type>.txt` holds one name a line."""
    names = {}
    for path in sorted(folder.glob("*.txt")):
        try:
            lines = path.read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise CorpusError(f"{path} is not UTF-8") from None
        if listed := [name for line in lines if (name := line.strip())]:
            names[path.stem] = listed
    if not names:
        raise CorpusError(f"{folder} holds no <type>.txt file with names")
    return names


def swap_names(note: AnnotatedNote, names: Names, share: float, rng: random.Random) -> AnnotatedNote:
    pieces: list[str] = []
    mentions = []
    done = shift = 0
    for mention in note.mentions:
        old = new = note.text[mention.start : mention.end]
        if mention.label in names and rng.random() < share:
            new = _cased_like(old, rng.choice(names[mention.label]))
        pieces += [note.text[done : mention.start], new]
        mentions.append(Mention(mention.start + shift, mention.start + shift + len(new), mention.label))
        done, shift = mention.end, shift + len(new) - len(old)
    return replace(note, text="".join(pieces) + note.text[done:], mentions=tuple(mentions), lookalikes=())


def _cased_like(old: str, new: str) -> str:
    if old.isupper() and len(old) > 6:  # longer than an abbreviation: the line is in capitals
        return new.upper()
    return new[0].upper() + new[1:] if old[:2].istitle() and not old.isupper() else new
