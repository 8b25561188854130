"""Finds terms in a text as whole words, in time that doesn't grow with their number."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from notesieve.consumer.annotators.terms.file import Term
from notesieve.consumer.ner.characters import COLUMN_GAP
from notesieve.shared.errors import ConfigError

_WORD = re.compile(r"(?:[^\W_][\u0300-\u036f]*)+|\S")
_PLAIN_SIGNS = str.maketrans("’‘‐‑–", "''---")


def spelling_of(text: str) -> str:
    """The text's words with one space between them, however it spaces and wraps them."""
    return " ".join(_WORD.findall(text.translate(_PLAIN_SIGNS)))


class TermIndex:
    def __init__(self, terms: Iterable[tuple[str, Term]]) -> None:
        """Rows that repeat a text add their concepts to it."""
        self._exact: dict[str, Term] = {}
        self._any_case: dict[str, Term] = {}
        self._openings: set[str] = set()  # the first word of each term, its first two, and so on
        for place, term in terms:
            spelling = spelling_of(term.text)
            table, key = (self._exact, spelling) if term.match_case else (self._any_case, spelling.casefold())
            if earlier := table.get(key):
                if earlier.label != term.label:
                    raise ConfigError(f"{place}: an earlier row gives the same text another label")
                term = replace(term, concepts=tuple(dict.fromkeys(earlier.concepts + term.concepts)))
            table[key] = term
            words = spelling.casefold().split(" ")
            self._openings.update(" ".join(words[:length]) for length in range(1, len(words) + 1))

    def term_for(self, text: str) -> Term | None:
        """A term that asks for this very case comes before one that takes any."""
        spelling = spelling_of(text)
        return self._exact.get(spelling) or self._any_case.get(spelling.casefold())

    def matches(self, text: str) -> Iterator[tuple[int, int, str, Term]]:
        """The start, end, label and term of each match. Of two that overlap, the earlier wins, and then the longer."""
        plain, done = text.translate(_PLAIN_SIGNS), 0
        for word in _WORD.finditer(plain):
            if word.start() >= done and word[0].casefold() in self._openings:
                found = list(self._from(plain, word.start()))
                if found:
                    yield found[-1]
                    _, done, _, _ = found[-1]

    def _from(self, text: str, start: int) -> Iterator[tuple[int, int, str, Term]]:
        """The matches that start here, the shortest first."""
        opening = ""
        for word in _WORD.finditer(text, start):
            opening = f"{opening} {word[0].casefold()}".lstrip()
            if opening not in self._openings or COLUMN_GAP.search(text, start, word.end()):
                return
            term = self.term_for(text[start : word.end()])
            if term and term.label:
                yield start, word.end(), term.label, term
