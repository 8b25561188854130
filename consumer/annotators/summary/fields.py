"""Settles the main tumour's morphology, stage, grade and receptors. A field is the votes that won it, if any did."""

import re
from collections.abc import Mapping, Sequence

from notesieve.consumer.annotators.summary.mentions import MALIGNANT, Mention
from notesieve.consumer.annotators.summary.rules import REACH, TumourRules
from notesieve.consumer.annotators.summary.votes import Vote, elect, preferring, stated
from notesieve.consumer.results import Entity

Fields = Mapping[str, Sequence[Vote]]

_RECEPTORS = {"ESR1": "er", "PGR": "pr", "ERBB2": "her2"}
# HER2-low is a stain of 1+, or of 2+ with no amplification.
_STATUSES = {"positive": "positive", "negative": "negative", "equivocal": "equivocal", "low": "negative"}
_CATEGORY = re.compile(r"[TNM][0-4]|[IV]+|.*")
_CARCINOMA = "8010/3"


def morphology(mentions: Sequence[Mention], lower: str, rules: TumourRules) -> Fields:
    """An invasive tumour outranks the carcinoma in situ around it, and a subtype outranks its type."""
    votes = [Vote(each.code, each.weight, each.entity) for each in mentions if each.code]
    # A report on carcinoma in situ also calls it plain "carcinoma".
    typed = [vote for vote in votes if vote.value != _CARCINOMA or rules.is_in_name("invasive", vote.entity, lower)]
    won = elect(preferring(typed or votes, lambda vote: vote.value.endswith("/3")), rules.is_narrower)
    is_vague = any(vote.value == _CARCINOMA or not vote.value.endswith("/3") for vote in won)
    # The true type may well be the one whose name has no code.
    uncoded = [each for each in mentions if each.entity.label == "histology" and not each.code]
    return {"morphology": [] if is_vague and any(each.behaviour == MALIGNANT for each in uncoded) else won}


def stage(entities: Sequence[Entity]) -> Fields:
    """A pathological stage outranks any other, and a finding outranks an X. T1b against T1c leaves T1."""
    fields = {}
    for name in ("t", "n", "m", "group"):
        votes = preferring(_votes(entities, name), lambda vote: not vote.value.endswith("X"))
        votes = preferring(votes, lambda vote: stated(vote.entity, "basis") == "pathological")
        broader = [vote._replace(value=_CATEGORY.findall(vote.value)[0]) for vote in votes]
        fields[name] = elect(votes, _is_substage) or elect(broader)
    return fields


def grade(entities: Sequence[Entity], mentions: Sequence[Mention], lower: str, rules: TumourRules) -> Fields:
    """The whole tumour's grade outranks that of its nuclei, and the usual scale outranks the others."""

    def is_overall(vote: Vote) -> bool:
        return not (lower.startswith("nucl", vote.entity.start) or rules.precedes("one_feature", vote.entity, lower))

    in_words = any(mention.family and mention.family.graded_in_words for mention in mentions)
    votes = preferring(_votes(entities, "grade"), is_overall)
    votes = preferring(votes, lambda vote: vote.value.isalpha() == in_words)
    if not in_words and (not votes or any(mention.origin == "prostate" for mention in mentions)):
        votes = _votes(entities, "gleason") or votes
    return {"grade": elect(votes)}


def receptors(entities: Sequence[Entity], lower: str, rules: TumourRules) -> Fields:
    """An equivocal stain gives way to the assay that settled it."""
    votes: dict[str, list[Vote]] = {name: [] for name in _RECEPTORS.values()}
    for entity in entities:
        for name, status in _statuses(entity, lower, rules).items():
            votes[name].append(Vote(status, 1, entity))
    return {name: elect(preferring(cast, lambda vote: vote.value != "equivocal")) for name, cast in votes.items()}


def _statuses(entity: Entity, lower: str, rules: TumourRules) -> dict[str, str]:
    """Returns what one entity says of each receptor."""
    if rules.is_in_name("triple_negative", entity, lower):
        return dict.fromkeys(_RECEPTORS.values(), "negative")
    result = stated(entity, "result") or ""
    names = [_RECEPTORS[each.name] for each in entity.concepts if each.system == "HGNC" and each.name in _RECEPTORS]
    if not names or result not in _STATUSES or _is_of_the_gene(entity, lower, rules):
        return {}
    return {name: _STATUSES[result] for name in names if result != "low" or name == "her2"}


def _is_of_the_gene(entity: Entity, lower: str, rules: TumourRules) -> bool:
    """Returns whether the result is that of sequencing.

    A mutation, or the lack of one, says nothing of the receptor.
    """
    after = lower[entity.end : entity.end + REACH]
    if rules.cues["mutation"].match(after) or stated(entity, "variant"):
        return True
    return rules.is_in_name("gene_symbol", entity, lower) and not rules.cues["assay"].search(after)


def _votes(entities: Sequence[Entity], name: str) -> list[Vote]:
    return [Vote(value, 1, entity) for entity in entities if (value := stated(entity, name))]


def _is_substage(value: str, other: str) -> bool:
    """IIA says more than II, but III does not."""
    return value.startswith(other) and value[len(other)] not in "IV"
