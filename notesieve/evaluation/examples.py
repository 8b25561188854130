"""Finds each type's commonest errors, in context. No other part of a report holds a note's text or id."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from notesieve.consumer.results import Entity
from notesieve.corpora.notes import AnnotatedNote, Mention
from notesieve.display.passages import without_first_word, without_last_word
from notesieve.measures.matching import Fit, Matching

PER_TYPE = 10
PATIENT_DATA = "This report holds patient data: it quotes notes and gives their ids. Protect it as you do the notes."
_CONTEXT_CHARACTERS = 60


@dataclass(frozen=True)
class Quote:
    label: str
    text: str
    start: int  # code points in the note's text, end exclusive
    end: int


@dataclass(frozen=True)
class Example:
    """One occurrence stands for every error of its kind that has the same words and types."""

    kind: str  # a field of `Errors`, or `lost` for a right prediction that is served as weak
    count: int
    caught: int  # wrong predictions among them that are served as weak
    predicted: Quote | None
    labelled: Quote | None
    note_id: str
    before: str
    text: str  # covers both quotes
    after: str


class _Mistake(NamedTuple):
    kind: str
    note: AnnotatedNote
    entity: Entity | None
    mention: Mention | None

    @property
    def spans(self) -> list[Entity | Mention]:
        return [span for span in (self.entity, self.mention) if span]

    @property
    def caught(self) -> bool:
        return self.kind != "lost" and self.entity is not None and self.entity.verdict == "weak"

    def wording(self) -> tuple[tuple[str, ...], ...]:
        """Returns each span's type and words, whatever their case and spacing."""
        return tuple((span.label, *self.note.text[span.start : span.end].casefold().split()) for span in self.spans)


def commonest_errors(
    notes: Sequence[AnnotatedNote], matching: Matching, labels: Iterable[str]
) -> dict[str, list[Example]]:
    """A wrong label hurts two types, and is listed under both. Among equals, what the filter let through is first."""
    alike: dict[object, list[_Mistake]] = defaultdict(list)
    # Going by note keeps one kind from taking every place that is left for errors which were made once.
    for mistake in sorted(_mistakes(notes, matching), key=lambda each: each.note.note_id):
        alike[mistake.kind, mistake.wording()].append(mistake)
    by_type: dict[str, list[Example]] = {label: [] for label in labels}
    for group in sorted(alike.values(), key=lambda group: (-len(group), sum(each.caught for each in group))):
        for label in {span.label for span in group[0].spans}:
            if len(by_type[label]) < PER_TYPE:
                by_type[label].append(_example(group))
    return by_type


def _mistakes(notes: Sequence[AnnotatedNote], matching: Matching) -> Iterator[_Mistake]:
    for fit in (Fit.WRONG_LABEL, Fit.WRONG_SPAN, Fit.WRONG_SPAN_AND_LABEL):
        for note, mention, entity in matching.pairs(fit):
            yield _Mistake(fit.name.lower(), notes[note], entity, mention)
    for at in np.flatnonzero(matching.fit == Fit.SPURIOUS).tolist():
        yield _Mistake("spurious", notes[matching.predictions.note[at]], matching.entities[at], None)
    for at in np.flatnonzero(~matching.gold.reached(np.ones_like(matching.right))).tolist():
        yield _Mistake("missed", notes[matching.gold.targets.note[at]], None, matching.mentions[at])
    for note, mention, entity in matching.pairs(Fit.RIGHT):
        if entity.verdict == "weak":
            yield _Mistake("lost", notes[note], entity, mention)


def _example(group: Sequence[_Mistake]) -> Example:
    shown = min(group, key=lambda each: each.caught)
    text = shown.note.text
    start, end = min(span.start for span in shown.spans), max(span.end for span in shown.spans)
    first, last = max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
    before, after = text[first:start], text[end:last]
    return Example(
        kind=shown.kind,
        count=len(group),
        caught=sum(each.caught for each in group),
        predicted=_quote(shown.entity, text),
        labelled=_quote(shown.mention, text),
        note_id=shown.note.note_id,
        before="…" + without_first_word(before) if first > 0 else before,
        text=text[start:end],
        after=without_last_word(after) + "…" if last < len(text) else after,
    )


def _quote(span: Entity | Mention | None, text: str) -> Quote | None:
    return Quote(span.label, text[span.start : span.end], span.start, span.end) if span else None
