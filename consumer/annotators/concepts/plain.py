"""Links genes, tests and procedures, whose names are looked up whole once their padding is off."""

from notesieve.consumer.annotators.concepts.index import Index
from notesieve.consumer.annotators.concepts.keys import Kind, words_of
from notesieve.consumer.annotators.concepts.merging import Found
from notesieve.consumer.annotators.concepts.shorthand import UNKNOWN, Lists, Shorthand

_MISREAD = {"l": "1I", "I": "1", "1": "I", "O": "0", "0": "O", "5": "S", "8": "B"}


class Plain:
    def __init__(self, kind: Kind, index: Index, lists: Lists, shorthand: Shorthand) -> None:
        self._kind, self._index, self._shorthand = kind, index, shorthand
        self._padding = lists.words(f"{kind} padding")
        self._reversing = lists.words("reversing") | {"of", "with", "and", "or", "to"}

    def link(self, name: str) -> Found:
        if found := self._index.find(self._kind, name):
            return found
        words = words_of(name)
        if self._kind != "gene":  # `CA 9` is not `calcium 9`
            words = [each for word in words for each in self._spelt_out(word)]
            if found := self._index.find(self._kind, " ".join(words)):
                return found
        found = self._meant(" ".join(word for word in words if word not in self._padding))
        if found or self._kind == "test":
            return found
        return self._misread(name) if self._kind == "gene" else self._by_ending(words)

    def _meant(self, name: str) -> Found:
        meaning = self._shorthand.certain(name)
        if meaning == UNKNOWN or (meaning == name and self._shorthand.senses(name)):
            return ()
        return self._index.find(self._kind, meaning) or ()

    def _by_ending(self, words: list[str]) -> Found:
        """Return the procedure that the name's last words are: a distal pancreatectomy is a pancreatectomy."""
        endings = (" ".join(words[first:]) for first in range(1, len(words)) if self._reversing.isdisjoint(words))
        return next(filter(None, (self._index.find(self._kind, each) for each in endings)), ())

    def _misread(self, symbol: str) -> Found:
        """Return the one gene that a scanner could have turned into this symbol, as `MLH1` into `MLHl`."""
        if not 4 <= len(symbol) <= 8:
            return ()
        readings = (
            symbol[:at] + meant + symbol[at + 1 :] for at, seen in enumerate(symbol) for meant in _MISREAD.get(seen, "")
        )
        genes = {found for reading in readings if (found := self._meant(reading))}
        return genes.pop() if len(genes) == 1 else ()

    def _spelt_out(self, word: str) -> list[str]:
        return (len(word) > 1 and words_of(self._shorthand.certain(word))) or [word]
