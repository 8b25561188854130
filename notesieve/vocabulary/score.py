"""Scores concepts against what a corpus says that its mentions stand for."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from notesieve.consumer.annotators.concepts.entity_types import type_of
from notesieve.consumer.annotators.concepts.index import SHIPPED, Index
from notesieve.consumer.results import Entity
from notesieve.corpora import Mention

_NAMED_BY_MEANING = {"drug": "RxNorm", "gene": "HGNC"}


@dataclass(frozen=True)
class ConceptScore:
    labelled: int  # mentions whose concept is known
    linked: int  # those of them that got a concept of the same system
    right: int

    @property
    def precision(self) -> float | None:
        """Returns None where no mention got a concept."""
        return self.right / self.linked if self.linked else None

    @property
    def recall(self) -> float:
        """Returns the share that is right, which papers call the accuracy of the top choice."""
        return self.right / self.labelled if self.labelled else 0.0


def score_concepts(pairs: Iterable[tuple[Mention, Entity]]) -> dict[tuple[str, str], ConceptScore]:
    """Return a score for each type and system, from mentions and the entities that have their spans."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for mention, entity in pairs:
        if expected := expected_codes(mention, entity.text):
            system, codes = expected
            given = {concept.code for concept in entity.concepts if concept.system == system}
            counts[mention.label, system].update(
                labelled=1, linked=int(bool(given)), right=int(bool(given) and given <= codes)
            )
    return {key: ConceptScore(**counts[key]) for key in sorted(counts)}


def expected_codes(mention: Mention, text: str) -> tuple[str, set[str]] | None:
    """Return the system and the codes that are right, or None where the corpus and the vocabulary don't tell.

    A drug or a gene is known when its `means`, or else its text, is exactly an ingredient's name or a symbol.
    """
    codes = {code.removeprefix("MESH:") for code in mention.codes}
    if headings := {code for code in codes if code[:1] in "CD" and code[1:].isdigit() and len(code) in (7, 10)}:
        return "MeSH", headings
    entity_type = type_of(mention.label)
    system = _NAMED_BY_MEANING.get(entity_type.kind) if entity_type else None
    if system and not codes and (code := _codes_by_name(system).get((mention.means or text).lower())):
        return system, {code}
    return None


@cache
def _codes_by_name(system: str) -> dict[str, str]:
    return {(concept.name or "").lower(): concept.code for concept in Index(SHIPPED).concepts(system)}
