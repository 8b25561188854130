"""A site's own terms, which add, relabel and silence entities with no training.

They change which entities there are, so they come before the note is laid out for the other annotators.
"""

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from notesieve.consumer.annotators.terms.file import read_terms
from notesieve.consumer.annotators.terms.matching import TermIndex
from notesieve.consumer.results import Entity, Result

_SILENCED = "The site's terms say that this is no entity."


class Terms:
    def __init__(self, path: Path, labels: Sequence[str]) -> None:
        terms = list(read_terms(path, labels))
        self._index = TermIndex(terms)
        self.digest = hashlib.sha256(repr([term for _, term in terms]).encode()).hexdigest()

    def apply(self, result: Result) -> Result:
        """A match takes the place of whatever the model found there."""
        text = "" if result.note.status == "retracted" else result.note.text
        matched = [
            replace(Entity.given(text, start, end, label), origin="terms", concepts=term.concepts)
            for start, end, label, term in self._index.matches(text)
        ]
        ends = [entity.end for entity in matched]

        def is_overlapped(entity: Entity) -> bool:
            following = bisect_right(ends, entity.start)
            return following < len(matched) and matched[following].start < entity.end

        kept = [self._unless_silenced(entity) for entity in result.entities if not is_overlapped(entity)]
        return replace(result, entities=tuple(sorted(matched + kept, key=lambda entity: entity.start)))

    def _unless_silenced(self, entity: Entity) -> Entity:
        term = self._index.term_for(entity.text)
        if term is None or term.label:
            return entity
        return replace(entity, verdict="weak", probability=0.0, path=(), reasons=(_SILENCED,), origin="terms")
