"""Reads and writes a vocabulary on disk: two memory-mapped tries and a manifest.

`concepts.marisa` holds `system TAB code TAB name`, and the trie gives each such line a number. `names.marisa` holds
`kind TAB key TAB numbers`. A name with no numbers is known to be real, and so is never taken for a misspelling.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from marisa_trie import Trie
from pydantic import BaseModel, ValidationError

from notesieve.consumer.annotators.concepts.keys import Kind, key_of
from notesieve.consumer.results import Concept
from notesieve.shared.errors import ConfigError

SHIPPED = Path(__file__).with_name("index")
FORMAT: Literal["notesieve-vocabulary/1"] = "notesieve-vocabulary/1"

_MANIFEST, _NAMES, _CONCEPTS = "vocabulary.json", "names.marisa", "concepts.marisa"


class Manifest(BaseModel, frozen=True):
    format: Literal["notesieve-vocabulary/1"]
    sha256: dict[str, str]  # by file
    equivalents: dict[str, str]  # the stems that its keys take for one; kept here so that they outlast our lists


class Index:
    """This is an open vocabulary. Its files stay on disk, and processes share their pages."""

    def __init__(self, folder: Path) -> None:
        try:
            stored = (folder / _MANIFEST).read_bytes()
            manifest = Manifest.model_validate_json(stored)
            # The tries' library trusts its input, and would crash on a damaged file.
            if manifest.sha256 != _checksums(folder):
                raise ConfigError(f"{folder}: the vocabulary is damaged; copy or build it again")
        except OSError as error:
            raise ConfigError(
                f"{error.filename}: {error.strerror}; a vocabulary is a folder that `notesieve vocabulary` wrote"
            ) from None
        except ValidationError:
            raise ConfigError(f"{folder / _MANIFEST}: not a vocabulary of the format {FORMAT}") from None
        self.digest = hashlib.sha256(stored).hexdigest()
        self.equivalents = manifest.equivalents
        self._names = Trie().mmap(str(folder / _NAMES))
        self._concepts = Trie().mmap(str(folder / _CONCEPTS))
        # A name is looked up in many shortened forms, which it shares with other names.
        self.under = lru_cache(1 << 13)(self._under)
        self._numbered = lru_cache(1 << 13)(lambda number: _parsed(self._concepts.restore_key(int(number))))

    def find(self, kind: Kind, name: str) -> tuple[Concept, ...] | None:
        """Return what a name stands for, or None if the name is unknown."""
        return self.under(kind, key_of(kind, name, self.equivalents))

    def _under(self, kind: Kind, key: str) -> tuple[Concept, ...] | None:
        """Return what a key stands for, or None if the key is unknown."""
        for line in self._names.keys(f"{kind}\t{key}\t"):
            return tuple(map(self._numbered, line.rpartition("\t")[2].split()))
        return None

    def keys(self, kind: Kind) -> Iterator[str]:
        return (line.split("\t")[1] for line in self._names.iterkeys(f"{kind}\t"))

    def concept(self, system: str, code: str) -> Concept | None:
        return next(map(_parsed, self._concepts.keys(f"{system}\t{code}\t")), None)

    def concepts(self, system: str) -> Iterator[Concept]:
        return map(_parsed, self._concepts.iterkeys(f"{system}\t"))


@cache
def shipped_index() -> Index:
    return Index(SHIPPED)


def write_index(
    folder: Path,
    names: Mapping[tuple[Kind, str], Iterable[Concept]],
    concepts: Iterable[Concept],
    equivalents: Mapping[str, str],
) -> None:
    """Write the concepts of each kind and key. `concepts` holds all of those, and any that only a code reaches."""
    numbered = Trie(map(_line, concepts), num_tries=5)
    lines = (
        f"{kind}\t{key}\t{' '.join(str(numbered[_line(each)]) for each in found)}"
        for (kind, key), found in names.items()
    )
    for name, trie in ((_NAMES, Trie(lines, num_tries=5)), (_CONCEPTS, numbered)):
        # A worker may have the old file mapped, and would crash if it were written over.
        partial = folder / f"{name}.partial"
        partial.write_bytes(trie.tobytes())
        partial.replace(folder / name)
    manifest = Manifest(format=FORMAT, sha256=_checksums(folder), equivalents=dict(sorted(equivalents.items())))
    (folder / _MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")


def _line(concept: Concept) -> str:
    return f"{concept.system}\t{concept.code}\t{concept.name or ''}"


def _parsed(line: str) -> Concept:
    system, code, name = line.split("\t")
    return Concept(system, code, name or None)


def _checksums(folder: Path) -> dict[str, str]:
    checksums = {}
    for name in (_NAMES, _CONCEPTS):
        with (folder / name).open("rb") as file:
            checksums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums
