"""Clinical context: whether a note asserts an entity, and the section that it stands in.

text → sentences and sections (layout) → words and cues (reading) → evidence → weights → a site's overrides
"""

from collections.abc import Sequence
from pathlib import Path

from notesieve.consumer.context.evidence import evidence
from notesieve.consumer.context.layout import Span, sentences
from notesieve.consumer.context.overrides import Overrides
from notesieve.consumer.context.reading import Reader
from notesieve.consumer.context.rules import Rules, load_rules
from notesieve.consumer.context.weights import Weights
from notesieve.consumer.context.words import folded
from notesieve.shared.events import Assertion


class Context:
    def __init__(self, rules: Rules, weights: Weights) -> None:
        self._rules = rules
        self._weights = weights
        self._reader = Reader(rules)
        self._overrides = Overrides(rules) if rules.site else None

    @classmethod
    def load(cls, rules: Path | None = None) -> "Context":
        """With the built-in rules, and those of a site's TOML file."""
        loaded = load_rules(rules)
        return cls(loaded, Weights.load(loaded.weights))

    def describe(self, text: str, spans: Sequence[Span]) -> list[tuple[Assertion, str | None]]:
        """The assertion and section of each (start, end, label). Spans come in the order of the text."""
        if not spans:
            return []
        lower = folded(text)
        found = list(sentences(text, lower, spans, self._rules))
        assertions = list(map(self._weights.decide, evidence(self._reader, lower, found)))
        if self._overrides:
            ruled = (assertion for sentence in found for assertion in self._overrides.decide(lower, sentence))
            assertions = [rule or weighed for rule, weighed in zip(ruled, assertions, strict=True)]
        return list(zip(assertions, (sentence.section for sentence in found for _ in sentence.spans), strict=True))
