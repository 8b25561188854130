"""Reads what each mention of a tumour says of where the tumour arose, and of what it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from notesieve.consumer.annotators.layout import Sentence
from notesieve.consumer.annotators.summary.rules import REACH, Family, TumourRules
from notesieve.consumer.annotators.summary.votes import stated
from notesieve.consumer.results import Attribute, Entity

LABELS = ("histology", "tumor")
BENIGN, UNCERTAIN, IN_SITU, MALIGNANT = range(4)  # the behaviours of ICD-O-3

_MORPHOLOGY = re.compile(r"[89]\d{3}/\d")
_SENTENCE_END = re.compile(r"[;\n]")
_LESSER = 0.4  # the weight of a tumour that is past, or in situ
_PROMINENT = 1.5  # that of one which is named first, and again of one which is staged

InSentence = tuple[Entity, Sentence]


@dataclass(frozen=True, slots=True)
class Mention:
    entity: Entity
    weight: float
    code: str | None  # in ICD-O-3
    family: Family | None
    behaviour: int
    origin: str | None  # the organ in which it arose
    is_named: bool  # whether the origin is part of its name, and not merely the specimen that it was found in
    has_spread: bool  # whether it speaks of the tumour in some other place

    @property
    def side(self) -> str | None:
        return None if self.has_spread else stated(self.entity, "laterality")

    @property
    def is_bare(self) -> bool:
        """The word "cancer" alone is as often a form's question or a clinic's name."""
        return not (self.entity.label == "histology" or self.entity.attributes or self.has_spread)


def read_mentions(entities: Sequence[InSentence], lower: str, rules: TumourRules) -> list[Mention]:
    tumours = [(entity, sentence.start) for entity, sentence in entities if entity.label in LABELS]
    staged = {sentence.start for entity, sentence in entities if entity.label == "stage"}
    return [
        _mention(entity, _PROMINENT ** ((sentence == tumours[0][1]) + (sentence in staged)), lower, rules)
        for entity, sentence in tumours
    ]


def _mention(entity: Entity, prominence: float, lower: str, rules: TumourRules) -> Mention:
    code = _morphology(entity, lower[entity.end : entity.end + REACH], rules)
    family = rules.family_of(code) if code else None
    if code:
        behaviour = min(int(code[-1]), MALIGNANT)
    else:
        behaviour = MALIGNANT if rules.is_in_name("malignant", entity, lower) else UNCERTAIN

    sites = [each for each in entity.attributes if each.name == "site"]
    possible = [site for site in sites if rules.can_be_origin(site.value, family)]
    is_metastasis = entity.label == "tumor" and rules.is_in_name("metastasis", entity, lower)
    named = {site.value for site in possible if not is_metastasis and _is_origin(site, entity, lower, rules)}
    is_elsewhere = bool(sites and not possible) or rules.precedes("spread", entity, lower)
    has_spread = is_metastasis or (is_elsewhere and not named)
    if implied := code and rules.origin_of(code):
        named = {implied}
    origins = named or {site.value for site in possible if not has_spread}

    is_lesser = behaviour == IN_SITU or rules.precedes("past", entity, lower)
    return Mention(
        entity=entity,
        weight=rules.sections.get(entity.section, 1) * (_LESSER if is_lesser else prominence),
        code=code,
        family=family,
        behaviour=behaviour,
        origin=min(origins) if len(origins) == 1 else None,
        is_named=bool(named),
        has_spread=has_spread,
    )


def _morphology(entity: Entity, after: str, rules: TumourRules) -> str | None:
    """Returns the entity's ICD-O-3 code, or that of the subtype which follows its name."""
    code = next((each.code for each in entity.concepts if each.system == "ICD-O-3"), "")
    if not _MORPHOLOGY.fullmatch(code):  # a site's own vocabulary may also hold topography
        return None
    clause = _SENTENCE_END.split(after, 1)[0]
    subtypes = [subtype for subtype, words in rules.subtypes.get(code, {}).items() if words.search(clause)]
    return subtypes[0] if len(subtypes) == 1 else code


def _is_origin(site: Attribute, entity: Entity, lower: str, rules: TumourRules) -> bool:
    """Returns whether the words are those of `lung cancer`, `cancer of the lung` or `lung primary`."""
    start, end = site.start or 0, site.end or 0
    return bool(
        start == entity.start
        or (start >= entity.end and rules.cues["of_organ"].fullmatch(lower, entity.end, start))
        or rules.cues["primary"].match(lower, end)
    )
