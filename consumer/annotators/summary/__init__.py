"""Describes the patient's main tumour, from what the other annotators found.

entities → mentions of tumours (mentions) → those of the main one (tumours) → places and fields, each by a vote
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.summary import fields
from notesieve.consumer.annotators.summary.mentions import LABELS, InSentence, Mention, read_mentions
from notesieve.consumer.annotators.summary.places import Places
from notesieve.consumer.annotators.summary.rules import RULES, TumourRules
from notesieve.consumer.annotators.summary.tumours import main_mentions, own_details
from notesieve.consumer.annotators.summary.votes import stated
from notesieve.consumer.results import Entity, Result, Summary

_DETAILS = ("stage", "grade", "biomarker")


class Summaries:
    stage = "summary"

    def __init__(self) -> None:
        self._rules = TumourRules.load()
        self._places = Places(self._rules)
        self.digest = hashlib.sha256(RULES.read_bytes()).hexdigest()

    def annotate(self, document: Document, result: Result) -> Result:
        if not any(entity.label in LABELS for entity in result.entities):
            return result
        counted = [
            (entity, sentence)
            for entity, sentence in zip(result.entities, document.sentence_of, strict=True)
            if (entity.label in LABELS or entity.label in _DETAILS) and self._counts(entity, document.lower)
        ]
        mentions = read_mentions(counted, document.lower, self._rules)
        if not mentions:
            return result
        details = [(entity, sentence) for entity, sentence in counted if entity.label in _DETAILS and entity.attributes]
        won = {name: votes for name, votes in self._fields(document, mentions, details).items() if votes}
        grounds = {vote.entity.start for votes in won.values() for vote in votes}
        # Where no field is known, the mentions still say that there is a tumour.
        grounds = grounds or {mention.entity.start for mention in mentions if not mention.is_bare}
        entities = tuple(entity for entity, _ in counted if entity.start in grounds)
        values = {name: votes[0].value for name, votes in won.items()}
        return replace(result, summary=Summary(**values, entities=entities)) if entities else result

    def _fields(self, document: Document, mentions: Sequence[Mention], details: Sequence[InSentence]) -> fields.Fields:
        lower, rules = document.lower, self._rules
        main = main_mentions(mentions)
        places = self._places.of(main, lower)
        if places["laterality"] and (side := places["laterality"][0].value) != "bilateral":
            main = [mention for mention in main if mention.side in (None, side, "bilateral")]
        own = list(own_details(details, mentions, main, document.text))
        return {
            **places,
            **fields.morphology(main, lower, rules),
            **fields.stage(own),
            **fields.grade(own, main, lower, rules),
            **fields.receptors([*own, *(mention.entity for mention in main)], lower, rules),
        }

    def _counts(self, entity: Entity, lower: str) -> bool:
        """Returns whether an entity is stated of the patient.

        In "equivocal for HER2" the doubt is the result itself.
        """
        is_stated = entity.assertion == "present" or (
            entity.assertion == "possible" and stated(entity, "result") == "equivocal"
        )
        return is_stated and entity.verdict == "strong" and not self._rules.precedes("general", entity, lower)
