"""Settles the main tumour's site and side.

Most mentions say neither, or name an organ that the tumour only touches. The rest of the note then helps: a pathology
report names its organ again and again, and gives the side with the specimen.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from notesieve.consumer.annotators.attributes.lexicon import Lexicon
from notesieve.consumer.annotators.summary.mentions import Mention
from notesieve.consumer.annotators.summary.rules import TumourRules
from notesieve.consumer.annotators.summary.votes import LEAD, Vote, elect, stated
from notesieve.consumer.annotators.words import Phrases, find_words

_LONGEST = 50_000  # the characters that are read of a note
_NEAR = 5  # words to each side
_FEWEST_LETTERS = 2  # of a side: "l" and "r" alone also name a specimen's parts


class Places:
    def __init__(self, rules: TumourRules) -> None:
        self._rules = rules
        readings = [(word, *reading) for word, each in Lexicon.load().readings.items() for reading in each]
        self._organs = {word: value for word, name, value in readings if name == "site"}
        self._sides = {
            word: value
            for word, name, value in readings
            if name == "laterality" and value != "bilateral" and len(word) >= _FEWEST_LETTERS
        }
        self._phrases = Phrases(self._organs)

    def of(self, mentions: Sequence[Mention], lower: str) -> dict[str, list[Vote]]:
        words = self._phrases.joined(find_words(lower[:_LONGEST]))
        site = self._site(mentions, words)
        organ = site[0].value if site else None
        if organ in self._rules.unpaired:
            return {"site": site, "laterality": []}
        in_place = [each for each in mentions if each.origin in (None, organ)]
        sides = [Vote(each.side, each.weight, each.entity) for each in in_place if each.side]
        if site and not sides:
            sides = [Vote(side, 1, site[0].entity) for side in self._sides_of_specimens(site[0].value, words)]
            if len({vote.value for vote in sides}) > 1:
                sides = []
        return {"site": site, "laterality": elect(sides)}

    def _site(self, mentions: Sequence[Mention], words: Sequence[str]) -> list[Vote]:
        family = next((mention.family for mention in mentions if mention.family), None)
        named = Counter(filter(None, map(self._organs.get, words)))
        counts = {organ: count for organ, count in named.items() if self._rules.can_be_origin(organ, family)}
        most = max(counts.values(), default=0)
        votes = [
            Vote(each.origin, each.weight * (LEAD if each.is_named else 1), each.entity)
            for each in mentions
            if each.origin and (each.is_named or LEAD * counts.get(each.origin, 0) > most)
        ]
        if votes or any(each.origin in counts for each in mentions):
            return elect(votes)
        # No mention says where it is, so the site is the organ that the note is about, if it is about one.
        spread_to = {stated(each.entity, "site") for each in mentions if each.has_spread}
        typed = next(
            (each.entity for each in mentions if each.family and not each.family.apart and not each.has_spread), None
        )
        votes = elect([Vote(organ, count, typed) for organ, count in counts.items()]) if typed else []
        return [vote for vote in votes if vote.weight > 1 and vote.value not in spread_to]

    def _sides_of_specimens(self, organ: str, words: Sequence[str]) -> Iterator[str]:
        """Yields the sides in such words as `left mastectomy`, `right lung mass` and `Laterality: right`."""
        for at, word in enumerate(words):
            if word in self._sides:
                near = words[max(0, at - _NEAR) : at + _NEAR + 1]
                organs = set(filter(None, map(self._organs.get, near)))
                is_specimen = organs == {organ} and any(map(self._rules.cues["specimen"].fullmatch, near))
                if is_specimen or "laterality" in words[max(0, at - 2) : at]:
                    yield self._sides[word]
