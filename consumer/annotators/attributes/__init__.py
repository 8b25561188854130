"""Finds what a note states of an entity: a result, a dose, a side, a stage.

note → tokens, some of them candidates (lexicon, senses) → links to entities (forms, features, status) → weights
Stages and grades need no linking, since their own text holds their values (staging).
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path

from notesieve.consumer.annotators.attributes.forms import values_by_order
from notesieve.consumer.annotators.attributes.lexicon import LEXICON, Lexicon
from notesieve.consumer.annotators.attributes.links import Link, Links
from notesieve.consumer.annotators.attributes.quantities import read_quantity
from notesieve.consumer.annotators.attributes.receptors import by_convention
from notesieve.consumer.annotators.attributes.staging import grade_attributes, stage_attributes
from notesieve.consumer.annotators.attributes.tokens import Tokenizer, Tokens, plain_spaces
from notesieve.consumer.annotators.attributes.weights import WEIGHTS, Weights
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.results import Attribute, Entity, Result

_ORDER = ("result", "value", "variant", "dose", "route", "frequency", "status", "laterality", "site")
_SPELLERS = {"stage": stage_attributes, "grade": grade_attributes}
_SINGLE = frozenset({"result", "laterality", "status"})
_ALIKE = ({"negative", "lost"}, {"positive", "intact"})
# Of two values that exclude each other, one is given only if its logit leads by this much.
_LEAD = 1.0
# A report's small print is full of "not" and "staining", so a negator or a finding must be more than merely likely.
_LEAST_LOGIT = {"!": 1.0, "e": 1.0}


class Attributes:
    stage = "attributes"

    def __init__(self, weights: Path = WEIGHTS) -> None:
        self._lexicon = Lexicon.load()
        self._tokenizer = Tokenizer(self._lexicon)
        self._weights = Weights.load(weights)
        self.digest = hashlib.sha256(LEXICON.read_bytes() + weights.read_bytes()).hexdigest()

    def annotate(self, document: Document, result: Result) -> Result:
        return result.with_fact("attributes", self._attributes(document, result.entities))

    def _attributes(self, document: Document, entities: Sequence[Entity]) -> Iterator[tuple[Attribute, ...]]:
        tokens = self._tokenizer.tokens(document, entities)
        links, by_order = Links(tokens), values_by_order(tokens)
        for entity, at in zip(entities, tokens.of_entity, strict=True):
            if spell := _SPELLERS.get(entity.label):
                yield () if at in links.unstated else tuple(spell(entity, document.lower))
                continue
            chosen = _in_cells(tokens, by_order[at]) if at in by_order else self._chosen(tokens, links.of(entity, at))
            attributes = [self._attribute(document, tokens, link, at) for link in chosen]
            if attributes and entity.label == "biomarker":
                attributes = by_convention(tokens.words[at], attributes, document.lower)
            yield _in_order(attributes) if len(attributes) > 1 else tuple(attributes)

    def _chosen(self, tokens: Tokens, links: Iterable[Link]) -> list[Link]:
        """Returns the links that are likely enough, the likeliest first."""
        scored = [(logit, link) for link in links if (logit := self._weights.logit(link)) > -_LEAD]
        scored.sort(key=itemgetter(0), reverse=True)
        return [
            link
            for logit, link in scored
            if logit > _LEAST_LOGIT.get(tokens.symbols[link.token], 0)
            and (link.name not in _SINGLE or _wins(logit, link, scored))
        ]

    def _attribute(self, document: Document, tokens: Tokens, link: Link, at: int) -> Attribute:
        start, end = tokens.spans[link.token]
        if link.name == "status" and link.token == at:
            return Attribute(link.name, link.value)
        if link.value:
            return Attribute(link.name, link.value, start, end)
        number, unit = None, None
        if link.name in ("dose", "value") and tokens.symbols[link.token] != "s":
            _, number, unit = read_quantity(plain_spaces(document.lower[start:end]), self._lexicon)
        return Attribute(link.name, document.text[start:end], start, end, number, None if number is None else unit)


def _in_cells(tokens: Tokens, cells: Sequence[int]) -> list[Link]:
    readings = [(token, reading) for token in cells for reading in tokens.readings[token][:1]]
    results = {value for _, (name, value) in readings if name == "result"}
    names = ("value", "result") if len(results) == 1 else ("value",)
    return [Link(name, value, token, []) for token, (name, value) in readings if name in names]


def _wins(logit: float, link: Link, scored: Sequence[tuple[float, Link]]) -> bool:
    """Returns whether a link is the likeliest of its name, and well ahead of any that contradicts it."""
    if len(scored) == 1:
        return True
    (_, best), *others = [each for each in scored if each[1].name == link.name]
    contrary = (
        other for other, rival in others if rival.value != link.value and {rival.value, link.value} not in _ALIKE
    )
    return link is best and all(logit - other >= _LEAD for other in contrary)


def _in_order(attributes: Sequence[Attribute]) -> tuple[Attribute, ...]:
    """Keeps the first attribute with each value, and sorts them by name and place."""
    distinct = {(each.name, each.value): each for each in reversed(attributes)}
    return tuple(sorted(distinct.values(), key=lambda each: (_ORDER.index(each.name), each.start or 0)))
