"""Chooses which concepts a name stands for, where several claim it."""

from collections.abc import Mapping

from notesieve.consumer.annotators.concepts.keys import Kind, key_of
from notesieve.consumer.annotators.concepts.merging import Found

Key = tuple[Kind, str]


class Claims:
    """For each name and system, the claim of the lowest rank wins. A tie leaves the name without that system."""

    def __init__(self, equivalents: Mapping[str, str]) -> None:
        self.equivalents = equivalents
        self._best: dict[str, dict[Key, tuple[int, Found]]] = {}  # by system

    def key(self, kind: Kind, name: str) -> Key:
        return kind, key_of(kind, name, self.equivalents)

    def add(self, key: Key, concepts: Found, rank: int) -> None:
        """Claim a name for one concept, or for the ingredients of a combination."""
        if not key[1]:
            return
        claims = self._best.setdefault(concepts[0].system, {})
        held = claims.get(key)
        if held is None or rank < held[0]:
            claims[key] = rank, concepts
        elif rank == held[0] and set(concepts) != set(held[1]):
            claims[key] = rank, ()

    def winner(self, key: Key, system: str) -> Found:
        return self._best.get(system, {}).get(key, (0, ()))[1]

    def ties(self) -> int:
        """Return how many names were left without some system."""
        return len({key for claims in self._best.values() for (_, key), (_, won) in claims.items() if not won})

    def settled(self) -> dict[Key, Found]:
        names: dict[Key, Found] = {}
        for claims in self._best.values():
            for key, (_, concepts) in claims.items():
                names[key] = names.get(key, ()) + concepts
        return names
