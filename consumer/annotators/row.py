"""Holds the row of annotators that every result passes, in the order in which they build on each other."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol, Self

from notesieve.consumer.annotators.assertion import Assertions
from notesieve.consumer.annotators.attributes import Attributes
from notesieve.consumer.annotators.concepts import Concepts
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.rules import Rules, load_rules
from notesieve.consumer.annotators.section.annotator import Sections
from notesieve.consumer.annotators.summary import Summaries
from notesieve.consumer.annotators.terms import Terms
from notesieve.consumer.results import Result
from notesieve.consumer.stopwatch import Stopwatch

_NOTES_AT_ONCE = 256


class Annotator(Protocol):
    """Owns one fact. It works with any NER model, and passes over the types that it doesn't know."""

    @property
    def stage(self) -> str:
        """Returns the stage under which its time is counted."""

    @property
    def digest(self) -> str:
        """Changes with any rule, weight or list that can change what it says."""

    def annotate(self, document: Document, result: Result) -> Result:
        """Returns the result with its fact added. The entities keep their spans and their order."""


class Annotators:
    def __init__(self, rules: Rules, terms: Terms | None, row: Sequence[Annotator]) -> None:
        self._rules = rules
        self._terms = terms
        self._row = row
        digests = [each.digest for each in (terms, *row) if each]
        self.digest = hashlib.sha256(" ".join(digests).encode()).hexdigest()[:16]

    @classmethod
    def load(
        cls,
        context_rules: Path | None = None,
        *,
        terms: Path | None = None,
        vocabulary: Path | None = None,
        labels: Sequence[str] = (),
    ) -> Self:
        """Returns the built-in annotators, with what a site adds to them.

        `labels` are the types that a term may have.
        """
        rules = load_rules(context_rules)
        row: list[Annotator] = [Sections(rules), Assertions(rules), Attributes(), Concepts(vocabulary), Summaries()]
        return cls(rules, Terms(terms, labels) if terms else None, row)

    def annotate(self, result: Result, stopwatch: Stopwatch | None = None) -> Result:
        return self.annotate_all([result], stopwatch or Stopwatch())[0]

    def annotate_all(self, results: Sequence[Result], stopwatch: Stopwatch) -> list[Result]:
        """Each annotator takes many notes in turn, which keeps its rules and weights in the processor's cache."""
        groups = (results[start : start + _NOTES_AT_ONCE] for start in range(0, len(results), _NOTES_AT_ONCE))
        return [result for group in groups for result in self._annotated(group, stopwatch)]

    def _annotated(self, group: Sequence[Result], stopwatch: Stopwatch) -> list[Result]:
        results = [replace(result, annotators=self.digest) for result in group]
        documents: dict[int, Document] = {}
        for at, result in enumerate(results):
            if self._terms:
                with stopwatch.stage("terms"):
                    result = results[at] = self._terms.apply(result)
            if result.entities:
                with stopwatch.stage("context"):
                    documents[at] = Document.of(result.note.text, result.entities, self._rules)
        for annotator in self._row:
            for at, document in documents.items():
                with stopwatch.stage(annotator.stage):
                    results[at] = annotator.annotate(document, results[at])
        return results
