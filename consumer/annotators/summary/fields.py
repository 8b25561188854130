"""Settles the main tumour's morphology, stage, grade and receptors. A field is the votes that won it, if any did."""

import re
from collections.abc import Iterator, Mapping, Sequence

from notesieve.consumer.annotators.summary.mentions import MALIGNANT, Mention
from notesieve.consumer.annotators.summary.rules import TumourRules
from notesieve.consumer.annotators.summary.votes import Vote, elect, preferring, stated
from notesieve.consumer.results import Entity

Fields = Mapping[str, Sequence[Vote]]

_RECEPTORS = {"ESR1": "er", "PGR": "pr", "ERBB2": "her2"}
# HER2-low is a stain of 1+, or of 2+ with no amplification.
_STATUSES = {"positive": "positive", "negative": "negative", "equivocal": "equivocal", "low": "negative"}
_OF_THE_GENE = re.compile(r"mut|variant|insertion|wild|wt|pathogenic|vus")
_CATEGORY = re.compile(r"[TNM][0-4]|[IV]+|.*")
_UNSPECIFIED = "8010"  # carcinoma


def morphology(mentions: Sequence[Mention], lower: str, rules: TumourRules) -> Fields:
    """An invasive tumour outranks the carcinoma in situ around it, and a subtype outranks its type."""
    votes = [Vote(each.code, each.weight, each.entity) for each in mentions if each.code]
    # A report on carcinoma in situ also calls it plain "carcinoma".
    votes = preferring(
        votes, lambda vote: vote.value != f"{_UNSPECIFIED}/3" or rules.is_in_name("invasive", vote.entity, lower)
    )
    won = elect(preferring(votes, lambda vote: vote.value.endswith("/3")), rules.is_narrower)
    # The type may well be the one whose name has no code.
    is_unread = any(
        each.entity.label == "histology" and each.behaviour == MALIGNANT and not each.code for each in mentions
    )
    is_vague = won and (won[0].value.startswith(_UNSPECIFIED) or not won[0].value.endswith("/3"))
    return {"morphology": [] if is_unread and is_vague else won}


def stage(entities: Sequence[Entity]) -> Fields:
    """A pathological stage outranks any other, and a finding outranks an X. T1b against T1c leaves T1."""
    fields = {}
    for name in ("t", "n", "m", "group"):
        votes = preferring(_votes(entities, name), lambda vote: not vote.value.endswith("X"))
        votes = preferring(votes, lambda vote: stated(vote.entity, "basis") == "pathological")
        fields[name] = elect(votes, _is_substage) or elect(
            [vote._replace(value=_category(vote.value)) for vote in votes]
        )
    return fields


def grade(entities: Sequence[Entity], mentions: Sequence[Mention], lower: str, rules: TumourRules) -> Fields:
    """The whole tumour's grade outranks that of its nuclei, and the usual scale outranks the others."""

    def is_overall(vote: Vote) -> bool:
        return not (lower.startswith("nucl", vote.entity.start) or rules.precedes("one_feature", vote.entity, lower))

    in_words = any(mention.family and mention.family.graded_in_words for mention in mentions)
    votes = preferring(_votes(entities, "grade"), is_overall)
    votes = preferring(votes, lambda vote: vote.value.isalpha() == in_words)
    is_prostate = any(mention.origin == "prostate" for mention in mentions) or not votes
    return {"grade": elect((_votes(entities, "gleason") if is_prostate and not in_words else []) or votes)}


def receptors(entities: Sequence[Entity], lower: str, rules: TumourRules) -> Fields:
    """An equivocal stain gives way to the assay that settled it."""
    votes: dict[str, list[Vote]] = {name: [] for name in _RECEPTORS.values()}
    for entity in entities:
        is_triple_negative = rules.is_in_name("triple_negative", entity, lower)
        for name, status in (
            dict.fromkeys(votes, "negative").items() if is_triple_negative else _statuses(entity, lower)
        ):
            votes[name].append(Vote(status, 1, entity))
    return {name: elect(preferring(cast, lambda vote: vote.value != "equivocal")) for name, cast in votes.items()}


def _statuses(entity: Entity, lower: str) -> Iterator[tuple[str, str]]:
    result = next((each for each in entity.attributes if each.name == "result"), None)
    if not result or result.value not in _STATUSES:
        return
    # A mutation of ESR1 or ERBB2 says nothing of the receptor.
    if stated(entity, "variant") or _OF_THE_GENE.match(lower, result.start or 0) or "esr1" in entity.text.lower():
        return
    for concept in entity.concepts:
        name = _RECEPTORS.get(concept.name or "") if concept.system == "HGNC" else None
        if name and (result.value != "low" or name == "her2"):
            yield name, _STATUSES[result.value]


def _votes(entities: Sequence[Entity], name: str) -> list[Vote]:
    return [Vote(value, 1, entity) for entity in entities if (value := stated(entity, name))]


def _category(value: str) -> str:
    return _CATEGORY.findall(value)[0]


def _is_substage(value: str, other: str) -> bool:
    """IIA says more than II, but III does not."""
    return value.startswith(other) and value[len(other)] not in "IV"
