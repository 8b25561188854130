"""Gives each entity the section of its sentence."""

from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.rules import Rules
from notesieve.consumer.results import Result


class Sections:
    stage = "context"

    def __init__(self, rules: Rules) -> None:
        self.digest = rules.headings.digest

    def annotate(self, document: Document, result: Result) -> Result:
        return result.with_fact("section", (sentence.section for sentence in document.sentence_of))
