"""Finds words, and the phrases that they form."""

import re
from collections.abc import Iterable

# A run of letters, a number, an English contraction, or any other visible character. Reads lower-case text.
# Taking the space before a word saves a failed match on each.
_WORD = re.compile(r" ?([a-z]+(?!'t)|n't|[0-9][0-9.]*|'[a-z]{1,2}\b|[^\W\d]+|\S)")

find_words = _WORD.findall


def folded(text: str) -> str:
    """Returns the text in lower case and with plain apostrophes, every character still in its place."""
    return text.replace("İ", "I").replace("’", "'").lower()


def phrase_of(text: str) -> str:
    """Returns the one spelling under which a phrase is looked up."""
    return " ".join(find_words(folded(text)))


def listed(items: str) -> list[str]:
    """Returns the items of a list in a rules file, which commas part."""
    return [item.strip() for item in items.split(",") if item.strip()]


class Phrases:
    """Finds known phrases among words, the longest first."""

    def __init__(self, phrases: Iterable[str]) -> None:
        # Every opening of a phrase, and whether it is a whole phrase itself.
        self._openings: dict[str, bool] = {}
        for phrase in phrases:
            words = phrase.split()
            for length in range(1, len(words)):
                self._openings.setdefault(" ".join(words[:length]), False)
            if len(words) > 1:
                self._openings[phrase] = True

    def joined(self, words: list[str]) -> list[str]:
        """Returns the words, with each phrase as a single one."""
        openings = self._openings
        joined: list[str] = []
        done = 0
        for first in [at for at, word in enumerate(words) if word in openings]:
            if first < done:
                continue
            phrase, longest, end = words[first], "", first
            for last in range(first + 1, len(words)):
                phrase = f"{phrase} {words[last]}"
                if (whole := openings.get(phrase)) is None:
                    break
                if whole:
                    longest, end = phrase, last + 1
            if longest:
                joined += words[done:first]
                joined.append(longest)
                done = end
        return joined + words[done:] if done else words
