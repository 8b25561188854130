"""The row of annotators that every result passes, in the order in which they build on each other."""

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


class Annotator(Protocol):
    """Owns one fact. It works with any NER model, and passes over the types that it doesn't know."""

    @property
    def stage(self) -> str:
        """The stage under which its time is counted."""

    @property
    def digest(self) -> str:
        """Changes with any rule, weight or list that can change what it says."""

    def annotate(self, document: Document, result: Result) -> Result:
        """The result with its fact added. The entities keep their spans and their order."""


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
        """The built-in annotators, with what a site adds to them. `labels` are the types that a term may have."""
        rules = load_rules(context_rules)
        row: list[Annotator] = [Sections(rules), Assertions(rules), Attributes(), Concepts(vocabulary), Summaries()]
        return cls(rules, Terms(terms, labels) if terms else None, row)

    def annotate(self, result: Result, stopwatch: Stopwatch | None = None) -> Result:
        stopwatch = stopwatch or Stopwatch()
        if self._terms:
            with stopwatch.stage("terms"):
                result = self._terms.apply(result)
        if result.entities:
            with stopwatch.stage("context"):
                document = Document.of(result.note.text, result.entities, self._rules)
            for annotator in self._row:
                with stopwatch.stage(annotator.stage):
                    result = annotator.annotate(document, result)
        return replace(result, annotators=self.digest)
