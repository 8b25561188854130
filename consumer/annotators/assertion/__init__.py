"""Decides whether a note affirms an entity, denies it, suspects it or says it of a relative.

sentences → words and cues (reading) → evidence → weights → what a form says → a site's overrides
"""

from notesieve.consumer.annotators.assertion.cues import CUES_FILE, load_cues
from notesieve.consumer.annotators.assertion.evidence import evidence
from notesieve.consumer.annotators.assertion.forms import as_marked, form_marks
from notesieve.consumer.annotators.assertion.forms.rows import FORMS_FILE
from notesieve.consumer.annotators.assertion.overrides import Overrides
from notesieve.consumer.annotators.assertion.reading import Reader
from notesieve.consumer.annotators.assertion.weights import DEFAULT_WEIGHTS, Weights
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.rules import Rules
from notesieve.consumer.ner.model import file_sha256
from notesieve.consumer.results import Result


class Assertions:
    stage = "context"

    def __init__(self, rules: Rules) -> None:
        cues = load_cues()
        weights_file = rules.weights or DEFAULT_WEIGHTS
        self._weights = Weights.load(weights_file)
        self._reader = Reader(cues)
        self._overrides = Overrides(rules.site, cues) if rules.site else None
        self.digest = " ".join([*map(file_sha256, (CUES_FILE, FORMS_FILE, weights_file)), repr(rules.site)])

    def annotate(self, document: Document, result: Result) -> Result:
        lower, sentences = document.lower, document.sentences
        marks = form_marks(document)
        by_weights = self._weights.decide(evidence(self._reader, document, marks))
        by_form = (marks.get(span) for sentence in sentences for span in sentence.spans)
        assertions = list(map(as_marked, by_weights, by_form))
        if self._overrides:
            ruled = (assertion for sentence in sentences for assertion in self._overrides.decide(lower, sentence))
            assertions = [rule or weighed for rule, weighed in zip(ruled, assertions, strict=True)]
        return result.with_fact("assertion", assertions)
