"""What a note states of an entity: a result, a dose, a side, a stage.

note → tokens that offer candidates (lexicon, tokens, forms) → links (links, status) → logits (weights) → attributes
"""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from notesieve.consumer.annotators.attributes.forms import columns, unticked
from notesieve.consumer.annotators.attributes.lexicon import LEXICON, Lexicon
from notesieve.consumer.annotators.attributes.links import SEARCHES, Link, Links
from notesieve.consumer.annotators.attributes.quantities import read_quantity
from notesieve.consumer.annotators.attributes.receptors import implied_result
from notesieve.consumer.annotators.attributes.staging import grade_attributes, stage_attributes
from notesieve.consumer.annotators.attributes.tokens import Tokenizer, Tokens
from notesieve.consumer.annotators.attributes.weights import WEIGHTS, Weights
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.results import Attribute, Entity, Result

_ORDER = (*SEARCHES, "status")
_SINGLE = frozenset({"result", "laterality", "status"})
# Of two values that exclude each other, one is given only if its logit leads by this much.
_LEAD = 1.0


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
        tokens = self._tokenizer.tokens(document.lower, entities)
        passed_over = unticked(tokens)
        links, under = Links(tokens, passed_over), columns(tokens)
        for entity, at in zip(entities, tokens.of_entity, strict=True):
            if entity.label == "stage":
                yield () if at in passed_over else tuple(stage_attributes(entity, document.lower))
            elif entity.label == "grade":
                yield () if at in passed_over else tuple(grade_attributes(entity, document.lower))
            else:
                chosen = _in_column(tokens, under[at]) if at in under else self._chosen(links, entity, at)
                attributes = [self._attribute(document, tokens, link, at) for link in chosen]
                yield _completed(tokens.words[at], attributes) if attributes else ()

    def _chosen(self, links: Links, entity: Entity, at: int) -> list[Link]:
        likely = [(logit, link) for link in links.of(entity, at) if (logit := self._weights.logit(link)) > 0]
        likely.sort(key=lambda scored: -scored[0])
        return [link for logit, link in likely if link.name not in _SINGLE or _leads(logit, link, likely)]

    def _attribute(self, document: Document, tokens: Tokens, link: Link, at: int) -> Attribute:
        start, end = tokens.spans[link.token]
        if link.name == "status" and link.token == at:
            return Attribute(link.name, link.value)
        if link.value:
            return Attribute(link.name, link.value, start, end)
        number, unit = None, None
        if link.name in ("dose", "value") and tokens.symbols[link.token] != "s":
            _, number, unit = read_quantity(document.lower[start:end], self._lexicon)
        return Attribute(link.name, document.text[start:end], start, end, number, None if number is None else unit)


def _in_column(tokens: Tokens, cells: Sequence[int]) -> list[Link]:
    readings = [(token, reading) for token in cells for reading in tokens.readings[token][:1]]
    results = {value for _, (name, value) in readings if name == "result"}
    names = ("value", "result") if len(results) == 1 else ("value",)
    return [Link(name, value, token, []) for token, (name, value) in readings if name in names]


def _leads(logit: float, link: Link, likely: Sequence[tuple[float, Link]]) -> bool:
    return all(
        logit - other >= _LEAD for other, rival in likely if rival.name == link.name and rival.value != link.value
    )


def _completed(name: str, attributes: list[Attribute]) -> tuple[Attribute, ...]:
    """The attributes in order and each value once, with the result that a receptor's value implies."""
    if not any(each.name == "result" for each in attributes) and (
        implied := implied_result(name, [each for each in attributes if each.name == "value"])
    ):
        attributes.append(implied)
    distinct = {(each.name, each.value): each for each in reversed(attributes)}
    return tuple(sorted(distinct.values(), key=lambda each: (_ORDER.index(each.name), each.start or 0)))
