"""Builds a site's vocabulary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from notesieve.consumer.annotators.concepts.index import write_index
from notesieve.consumer.annotators.concepts.keys import LONGEST_NAME
from notesieve.consumer.annotators.concepts.shorthand import Lists
from notesieve.folders import make_folder
from notesieve.shared.errors import ConfigError
from notesieve.vocabulary.entries import read_entries
from notesieve.vocabulary.ranking import Claims


@dataclass(frozen=True)
class Built:
    concepts: dict[str, int]  # by system
    ambiguous: int  # names that two concepts of one system claim equally, and so get neither


def build_vocabulary(sources: Sequence[Path], out: Path, system: str | None = None) -> Built:
    """Write one index of all sources. `system` is for the rows of a CSV file that name none."""
    make_folder(out)
    claims = Claims(Lists().equivalents())
    for source in sources:
        for entry in read_entries(source, system):
            if len(entry.name) <= LONGEST_NAME:
                key = claims.key(entry.kind, entry.name)
                for concept in entry.concepts:
                    claims.add(key, (concept,), entry.rank)
    names = claims.settled()
    concepts = {concept for found in names.values() for concept in found}
    if not concepts:
        raise ConfigError(f"{', '.join(map(str, sources))}: no name that an entity could be linked to")
    try:
        write_index(out, names, concepts, claims.equivalents)
    except OSError as error:
        raise ConfigError(f"can't write {out}: {error.strerror}") from None
    return Built(dict(Counter(concept.system for concept in concepts).most_common()), claims.ties())
