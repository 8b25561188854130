"""Describes the patient's main tumour, from what the other annotators found.

entities → mentions of tumours (mentions) → those of the main one (tumours) → places and fields, each by a vote
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.summary import fields
from notesieve.consumer.annotators.summary.mentions import LABELS, read_mention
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
        return replace(result, summary=self._summary(document, result.entities))

    def _summary(self, document: Document, entities: Sequence[Entity]) -> Summary | None:
        lower, rules = document.lower, self._rules
        mentions = [
            read_mention(each, lower, rules) for each in entities if each.label in LABELS and self._counts(each, lower)
        ]
        # The bare word "cancer" is as often a form's question or a department's name.
        known = [
            each for each in mentions if each.entity.label == "histology" or each.entity.attributes or each.has_spread
        ]
        if not mentions:
            return None
        main = main_mentions(mentions)
        places = self._places.of(main, lower)
        if places["laterality"] and (side := places["laterality"][0].value) != "bilateral":
            main = [mention for mention in main if mention.side in (None, side, "bilateral")]
        candidates = [
            (entity, sentence)
            for entity, sentence in zip(entities, document.sentence_of, strict=True)
            if entity.label in _DETAILS and entity.attributes and self._counts(entity, lower)
        ]
        details = list(own_details(candidates, mentions, main, document.text))
        won = {
            **places,
            **fields.morphology(main, lower, rules),
            **fields.stage(details),
            **fields.grade(details, main, lower, rules),
            **fields.receptors([*details, *(mention.entity for mention in main)], lower, rules),
        }
        values = {name: votes[0].value for name, votes in won.items() if votes}
        grounds = {vote.entity.start for votes in won.values() for vote in votes} or {
            each.entity.start for each in known[:1]
        }
        return (
            Summary(**values, entities=tuple(each for each in entities if each.start in grounds)) if grounds else None
        )

    def _counts(self, entity: Entity, lower: str) -> bool:
        """Whether an entity is stated of the patient. In "equivocal for HER2" the doubt is the result itself."""
        is_stated = entity.assertion == "present" or (
            entity.assertion == "possible" and stated(entity, "result") == "equivocal"
        )
        return is_stated and entity.verdict == "strong" and not self._rules.precedes("general", entity, lower)
