"""Finds a broader MeSH heading for a problem that no vocabulary names: `epigastric pain` is a pain."""

from collections.abc import Callable, Iterator, Sequence

from notesieve.consumer.annotators.concepts.keys import stem
from notesieve.consumer.annotators.concepts.merging import Found, of_system
from notesieve.consumer.annotators.concepts.shorthand import Lists


class Headings:
    def __init__(self, look_up: Callable[[Sequence[str]], Found], lists: Lists) -> None:
        self._look_up = look_up
        self._broader: dict[str, list[str]] = {}
        for word, broader in lists.pairs("broader words"):
            self._broader.setdefault(stem(word), []).append(broader)
        self._noun_endings = list(lists.pairs("noun endings"))
        self._empty = {stem(word) for word in lists.words("empty last words")}
        self._unsafe = {stem(word) for word in lists.words("unsafe alone")}
        self._reversing = lists.words("reversing")

    def broader(self, words: Sequence[str]) -> Found:
        """Return the heading of the longest ending of the name that has one."""
        if not self._reversing.isdisjoint(words):
            return ()
        words = _head_last(words)
        while len(words) > 1 and stem(words[-1]) in self._empty and not self.reworded(words):
            words = words[:-1]
        for first in range(len(words)):
            if found := self.reworded(words[first:]):
                return found
        return ()

    def reworded(self, words: Sequence[str]) -> Found:
        """Return the heading of the name with its last word as it is, or else a broader one, or a noun."""
        *before, head = words
        for word in self._wordings(head):
            is_safe = bool(before) or stem(word) not in self._unsafe
            if is_safe and (found := of_system(self._look_up([*before, word]), "MeSH")):
                return found
        return ()

    def _wordings(self, word: str) -> Iterator[str]:
        yield word
        yield from self._broader.get(stem(word), ())
        for adjective, noun in self._noun_endings:
            if word.endswith(adjective) and len(word) > 6:
                yield word.removesuffix(adjective) + noun.strip("-")


def _head_last(words: Sequence[str]) -> Sequence[str]:
    """Return `pain in the left knee` as `left knee pain`, and `cough with sputum` as `cough`."""
    for at, word in enumerate(words):
        if at and word in ("of", "in", "to") and words[at + 1 : at + 2] != ["situ"]:
            return [*(each for each in words[at + 1 :] if each != "the"), *words[:at]]
        if at and word in ("with", "from", "on", "by", "at", "after", "due"):
            return words[:at]
    return words
