"""Counts how the training notes label their strings, for the noise filter's lexical prior."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from notesieve.consumer.ner.characters import Characters
from notesieve.consumer.noise.lexicon import ANY_TYPE, Keys, Lexicon, Role, role_salts, string_keys
from notesieve.corpora.notes import AnnotatedNote, Mention

# A string that fewer notes hold may be a patient's name or number, so it is left out.
_FEWEST_NOTES = 3

_ALL_STRINGS_UP_TO, _MENTIONS_UP_TO = 2, 8  # words


def build_lexicon(
    notes: Sequence[AnnotatedNote],
    known_names: Mapping[str, Sequence[str]] | None = None,
    earlier: Lexicon | None = None,
) -> Lexicon | None:
    """Adds the notes' counts and the names to an `earlier` lexicon. Returns None where the result would be empty."""
    counts = Counter(dict(zip(earlier.keys.tolist(), earlier.counts.tolist(), strict=True)) if earlier else {})
    for keys, tally in _tallies(notes):
        counts.update(dict(zip(keys.tolist(), tally, strict=True)))
    for keys in _name_keys(known_names or {}):
        counts |= Counter(keys.tolist())  # a name is known or not, however many lists hold it
    if not counts:
        return None
    ordered = sorted(counts)
    return Lexicon(np.array(ordered, dtype=np.uint64), np.array([counts[key] for key in ordered], dtype=np.uint32))


def _tallies(notes: Sequence[AnnotatedNote]) -> Iterator[tuple[Keys, list[int]]]:
    """Yields the keys and counts of the common strings: first of all their occurrences, and then of each role."""
    names = {_folded(note.text[mention.start : mention.end]) for note in notes for mention in note.mentions}
    seen: Counter[str] = Counter()
    in_notes: Counter[str] = Counter()
    roles: dict[tuple[Role, str], Counter[str]] = {}
    for note in notes:
        here = Counter[str]()
        for string, start, end, mention in _occurrences(note, names):
            here[string] += 1
            for role in _roles(start, end, mention):
                roles.setdefault(role, Counter())[string] += 1
        seen.update(here)
        in_notes.update(here.keys())

    for kind, table in [(None, seen), *roles.items()]:
        common = [string for string in table if in_notes[string] >= _FEWEST_NOTES]
        keys = string_keys(common)
        yield keys ^ role_salts(kind[0], [kind[1]]) if kind else keys, [table[string] for string in common]


def _name_keys(known_names: Mapping[str, Sequence[str]]) -> Iterator[Keys]:
    of_any_type = [name for names in known_names.values() for name in names]
    for label, names in [*known_names.items(), (ANY_TYPE, of_any_type)]:
        yield np.unique(string_keys(names)) ^ role_salts("names", [label])


def _folded(text: str) -> str:
    return "".join(text.lower().split())


def _occurrences(note: AnnotatedNote, names: set[str]) -> Iterator[tuple[str, int, int, Mention | None]]:
    """Yields every short run of words and every known name, with the mention that it starts in."""
    characters = Characters.of(note.text)
    _, bounds = characters.words()
    shown = characters.visible[bounds[:-1]]
    starts, ends = bounds[:-1][shown].tolist(), bounds[1:][shown].tolist()
    words = [note.text[start:end].lower() for start, end in zip(starts, ends, strict=True)]
    mention_at = {at: mention for mention in note.mentions for at in range(mention.start, mention.end)}
    for first, start in enumerate(starts):
        string = ""
        for last in range(first, min(first + _MENTIONS_UP_TO, len(words))):
            string += words[last]
            if last - first < _ALL_STRINGS_UP_TO or string in names:
                yield string, start, ends[last], mention_at.get(start)


def _roles(start: int, end: int, mention: Mention | None) -> Iterator[tuple[Role, str]]:
    if mention is None or end > mention.end:
        return
    yield "inside", mention.label
    if start == mention.start:
        yield "opens", mention.label
    if end == mention.end:
        yield "closes", mention.label
    if (start, end) == (mention.start, mention.end):
        yield from (("is", mention.label), ("is", ANY_TYPE))
