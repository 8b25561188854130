"""Links problems and tumours to MeSH, Mondo, ICD-10-CM, NCIt, OncoTree and ICD-O-3.

A name that no vocabulary has loses words until one does. The more that a lost word could change the meaning, the
fewer systems still answer: a broader MeSH heading is true, but a broader billing code may be false.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, groupby, pairwise
from operator import itemgetter

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from notesieve.consumer.annotators.concepts.headings import Headings
from notesieve.consumer.annotators.concepts.index import Index
from notesieve.consumer.annotators.concepts.keys import bag, stem, words_of
from notesieve.consumer.annotators.concepts.merging import Found, first_by_system, of_system
from notesieve.consumer.annotators.concepts.shorthand import UNKNOWN, Lists, Shorthand
from notesieve.consumer.results import Concept

SYSTEMS = ("ICD-O-3", "OncoTree", "NCIt", "MeSH", "Mondo", "ICD-10-CM")
_TRUE_OF_ANY_SITE = ("MeSH", "Mondo", "NCIt", "ICD-O-3")
_MOST_WORDS_LOST = 5


class Diseases:
    def __init__(self, index: Index, lists: Lists, shorthand: Shorthand) -> None:
        self._index, self._shorthand = index, shorthand
        self._modifiers = lists.words("modifiers")
        self._sites = lists.words("sites")
        self._losable = self._modifiers | self._sites | lists.words("patterns")
        self._headings = Headings(self._exact, lists)
        self._behaviours = dict(lists.pairs("behaviours"))
        self._short_words = dict(lists.pairs("words in names"))
        self._listed: dict[str, Found] = {}
        spellings: set[str] = set()
        for system in SYSTEMS:
            for name, code in lists.pairs(system):
                words = words_of(name)
                key = bag(words, index.equivalents)
                self._listed[key] = first_by_system(self._listed.get(key, ()), (_concept(index, system, code),))
                spellings.update(words)
        long_words = sorted(word for word in spellings if len(word) > 6)
        self._spellings = {first: list(words) for first, words in groupby(long_words, key=itemgetter(0))}

    def link(self, name: str) -> Found:
        words = words_of(name)
        found = self._whole(words)
        if not found:
            words = [each for word in words for each in self._spelt_out(word)]
            found = self._whole(words)
        found = first_by_system(found, *self._less_specific(words))
        if not found and (mended := [self._mended(word) for word in words]) != words:
            found = first_by_system(self._whole(mended), *self._less_specific(mended))
        if not of_system(found, "MeSH"):
            found += self._headings.broader(words)
        return tuple([each for system in SYSTEMS for each in found if each.system == system and each.code != UNKNOWN])

    def _exact(self, words: Sequence[str]) -> Found:
        if self._sites.issuperset(words):  # Mondo has `lung` for a synonym of its neoplasm
            return ()
        key = bag(words, self._index.equivalents)
        return first_by_system(self._listed.get(key, ()), self._index.under("disease", key) or ())

    def _whole(self, words: Sequence[str]) -> Found:
        found = self._exact(words)
        return found + self._headings.reworded(words) if found and not of_system(found, "MeSH") else found

    def _spelt_out(self, word: str) -> list[str]:
        if word in self._short_words:
            return self._short_words[word].split()
        return (2 < len(word) < 8 and words_of(self._shorthand.certain(word))) or [word]

    def _less_specific(self, words: Sequence[str]) -> Iterator[Found]:
        """Yield what is found without modifiers, sites and patterns of growth, the fewest lost first."""
        of_cells = {word for word, following in pairwise(words) if following == "cell"}  # `small cell` is no size
        losable = sorted(
            self._losable.intersection(words) - of_cells,
            key=lambda word: (word not in self._modifiers, word in self._sites, word),
        )
        counts = range(1, len(losable) + 1) if len(losable) <= _MOST_WORDS_LOST else [len(losable)]
        for lost in (each for count in counts for each in combinations(losable, count)):
            kept = [word for word in words if word not in lost]
            if self._losable.issuperset(kept):
                continue
            found = self._whole(kept)
            if not self._modifiers.issuperset(lost):
                found = of_system(found, *_TRUE_OF_ANY_SITE)
            # A malignant meningioma is no meningioma of the benign code.
            behaviours = {self._behaviours[word] for word in lost if word in self._behaviours}
            if all(behaviours <= {each.code[-2:]} for each in of_system(found, "ICD-O-3") if each.code != UNKNOWN):
                yield found

    def _mended(self, word: str) -> str:
        """Return the listed word that a typist or a scanner has spoilt, unless this is a word itself."""
        if len(word) < 7 or self._is_word(word):
            return word
        spellings = self._spellings.get(word[0], ())
        near = extract(word, spellings, scorer=OSA.distance, score_cutoff=1 if len(word) < 9 else 2)
        # Two edits would turn `hyper` into `hypo`.
        meant = [each for each, edits, _ in near if edits == 1 or each[:4] == word[:4]]
        return meant[0] if len(set(map(stem, meant))) == 1 else word

    def _is_word(self, word: str) -> bool:
        return self._index.under("disease", bag([word], self._index.equivalents)) is not None


def _concept(index: Index, system: str, listed: str) -> Concept:
    """Return what a list gives by its code or, for MeSH and Mondo, by its name."""
    if system in ("MeSH", "Mondo") and listed != UNKNOWN:
        return of_system(index.find("disease", listed) or (), system)[0]
    return index.concept(system, listed) or Concept(system, listed, None)
