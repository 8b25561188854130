"""Settles what each entity's words mean in their note, and looks that meaning up."""

import hashlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from notesieve.consumer.annotators.concepts.definitions import definitions
from notesieve.consumer.annotators.concepts.diseases import Diseases
from notesieve.consumer.annotators.concepts.drugs import Drugs
from notesieve.consumer.annotators.concepts.entity_types import TYPES, EntityType, type_of
from notesieve.consumer.annotators.concepts.index import Index, shipped_index
from notesieve.consumer.annotators.concepts.keys import LONGEST_NAME
from notesieve.consumer.annotators.concepts.merging import Found, first_by_system
from notesieve.consumer.annotators.concepts.plain import Plain
from notesieve.consumer.annotators.concepts.shorthand import UNKNOWN, Lists, Shorthand, choose
from notesieve.consumer.annotators.concepts.site import with_site
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.results import Entity, Result

_SHORTEST_FIRM_NAME = {"gene": 2, "drug": 3}


class Concepts:
    stage = "concepts"

    def __init__(self, vocabulary: Path | None = None) -> None:
        """`vocabulary` is a site's own."""
        lists = Lists()
        self.index = shipped_index()
        self._site = Index(vocabulary) if vocabulary else None
        digests = (lists.digest, self.index.digest, self._site.digest if self._site else "")
        self.digest = hashlib.sha256(" ".join(digests).encode()).hexdigest()
        self._shorthand = {each: Shorthand(lists, each.shorthand) for each in TYPES}
        self._linkers = {each: _linker(each, self.index, lists, self._shorthand[each]) for each in TYPES}
        # It knows nothing of the note, so remembering its answers can't change one.
        self._linked = lru_cache(maxsize=1 << 15)(self.link)

    def annotate(self, document: Document, result: Result) -> Result:
        defined = definitions(document.text, result.entities)
        concepts = (first_by_system(each.concepts, self._of(each, document, defined)) for each in result.entities)
        return result.with_fact("concepts", concepts)

    def link(self, entity_type: EntityType, name: str) -> Found:
        """Return the concepts of a name that is spelt out."""
        if name == UNKNOWN:
            return ()
        found = self._linkers[entity_type].link(name)
        return with_site(self._site, entity_type.kind, name, found) if self._site else found

    def _of(self, entity: Entity, document: Document, defined: Mapping[str, str]) -> Found:
        entity_type = type_of(entity.label)
        if not entity_type or len(entity.text) > LONGEST_NAME:
            return ()
        name = entity.text
        if long := defined.get(name) or defined.get(name.removesuffix("s")) or defined.get(f"{name}s"):
            found = self._in_context(entity_type, long, entity, document)
            # `MS` means what the note says and nothing else, but `ER` and `AZT` outlast a long form with a typo.
            if found or len(name) < _SHORTEST_FIRM_NAME.get(entity_type.kind, 4):
                return found
        elif defined and " " in name:
            name = " ".join(defined.get(word, word) for word in name.split())
        return self._in_context(entity_type, name, entity, document)

    def _in_context(self, entity_type: EntityType, name: str, entity: Entity, document: Document) -> Found:
        senses = self._shorthand[entity_type].senses(name)
        if not senses:
            return self._linked(entity_type, name)
        start, end = max(0, entity.start - entity_type.reach), entity.end + entity_type.reach
        found = self._linked(entity_type, choose(senses, document.lower, start, end))
        # The site may have the very words, but its `MS` must not overrule the context.
        if self._site and (len(name) > 5 or not any(sense.cues for sense in senses)):
            return first_by_system(self._site.find(entity_type.kind, name) or (), found)
        return found


def _linker(entity_type: EntityType, index: Index, lists: Lists, shorthand: Shorthand) -> Drugs | Diseases | Plain:
    if entity_type.kind == "drug":
        return Drugs(index, lists, shorthand)
    if entity_type.kind == "disease":
        return Diseases(index, lists, shorthand)
    return Plain(entity_type.kind, index, lists, shorthand)
