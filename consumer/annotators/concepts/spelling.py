"""Mends misspelt drugs. Many real ones are a letter or two apart, so a near spelling counts only if it stands alone."""

from collections import defaultdict
from functools import cache

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from notesieve.consumer.annotators.concepts.index import Index
from notesieve.consumer.annotators.concepts.keys import compact
from notesieve.consumer.annotators.concepts.merging import Found, of_system

_RESPELLINGS = (("rn", "m"), ("ph", "f"), ("oe", "e"))  # a scanner's, and British ones
_SHORTEST, _LONGEST = 7, 24
_LOOK_ALIKE = 2  # another drug that is this many edits away, or fewer, might be what was meant


class Spelling:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._keys = _drug_keys(index)

    def mended(self, key: str) -> Found:
        """Return the drug that an unknown key was meant for, or nothing."""
        for written, meant in _RESPELLINGS:
            if written in key and (respelt := self._index.under("drug", key.replace(written, meant))):
                return respelt
        if not _SHORTEST <= len(key) <= _LONGEST or not (near := self._near(key, key[0], 1)):
            return ()
        closest = near[0][0]
        found = self._index.under("drug", closest) or ()
        ingredients = of_system(found, "RxNorm")
        # Brands are short and alike, and the index lacks many, so one with a changed letter may be a real one.
        is_brand = closest not in (compact(each.name or "") for each in ingredients)
        if not ingredients or (is_brand and len(closest) == len(key) and sorted(closest) != sorted(key)):
            return ()
        for rival, edits in self._near(key, "", _LOOK_ALIKE):
            other = of_system(self._index.under("drug", rival) or (), "RxNorm")
            if other != ingredients and (other or edits == 1):
                return ()
        return found

    def _near(self, key: str, opening: str, edits: int) -> list[tuple[str, int]]:
        return [
            (near, int(distance))
            for length in range(len(key) - edits, len(key) + edits + 1)
            for near, distance, _ in extract(
                key, self._keys.get((opening, length), ()), scorer=OSA.distance, score_cutoff=edits, limit=None
            )
            if near != key
        ]


@cache
def _drug_keys(index: Index) -> dict[tuple[str, int], tuple[str, ...]]:
    """Return the keys that are all letters, by their first letter and length. Under "" stand those of any letter."""
    keys = defaultdict(list)
    for key in filter(str.isalpha, index.keys("drug")):
        keys[key[0], len(key)].append(key)
    for (_, length), some in list(keys.items()):
        keys["", length] += some
    return {place: tuple(some) for place, some in keys.items()}
