"""Tells a note's tumours apart, chooses the main one, and finds the details that are said of it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from notesieve.consumer.annotators.layout import LINE_END, Sentence
from notesieve.consumer.annotators.summary.mentions import IN_SITU, MALIGNANT, InSentence, Mention
from notesieve.consumer.annotators.summary.rules import Family
from notesieve.consumer.results import Entity

_MOST_GUESSES = 4  # of the organ, and of the family. This bound keeps the time linear.
_LEAD = 1.5  # the main tumour needs this many times the votes of any other
_PARAGRAPH = 200  # characters after a mention, in which details are still taken to be of it


class Tumour(NamedTuple):
    """This is a guess at what some of the mentions speak of."""

    organ: str | None
    family: Family | None

    def fits(self, mention: Mention) -> bool:
        if mention.family:
            is_of_family = mention.family is self.family
        else:
            is_a_cancer_of_an_organ = mention.is_named and mention.behaviour == MALIGNANT
            is_of_family = not (is_a_cancer_of_an_organ and self.family and self.family.apart)
        return is_of_family and (not mention.is_named or mention.origin in (None, self.organ))


def main_mentions(mentions: Sequence[Mention]) -> list[Mention]:
    """Returns the mentions that can be of the main tumour.

    Of two that are level, it keeps untyped ones that fit both.
    """
    # A cancer outranks a polyp, however often the polyp is named.
    if any(mention.behaviour >= IN_SITU for mention in mentions):
        mentions = [mention for mention in mentions if mention.behaviour >= IN_SITU or not mention.code]
    fitting = [{at for at, mention in enumerate(mentions) if tumour.fits(mention)} for tumour in _guesses(mentions)]

    def weight(places: set[int]) -> float:
        return sum(mentions[at].weight for at in places)

    best = max(fitting, key=weight)
    level = [rival for rival in fitting if weight(best - rival) < _LEAD * weight(rival - best)]
    shared = [mentions[at] for at in sorted(best.intersection(*level))]
    return [mention for mention in shared if not (level and mention.code)]


def _guesses(mentions: Sequence[Mention]) -> list[Tumour]:
    organs = Counter(mention.origin for mention in mentions if mention.origin and mention.is_named)
    families = Counter(mention.family for mention in mentions if mention.family)
    return [
        Tumour(organ, family)
        for organ in (None, *dict(organs.most_common(_MOST_GUESSES)))
        for family in (None, *dict(families.most_common(_MOST_GUESSES)))
        if not (organ and family and family.organs) or organ in family.organs
    ]


def own_details(
    details: Sequence[InSentence], mentions: Sequence[Mention], main: Sequence[Mention], text: str
) -> Iterator[Entity]:
    """Yields the stages, grades and biomarkers, less those of another tumour."""
    of_main = {mention.entity.start for mention in main}
    is_invasive = any(mention.behaviour == MALIGNANT and mention.entity.label == "histology" for mention in main)
    owners = [mention for mention in mentions if mention.code or mention.is_named]
    starts = [owner.entity.start for owner in owners]
    for detail, sentence in details:
        at = bisect_left(starts, detail.start)
        owner = _owner(detail, sentence, owners[max(0, at - 1) : at + 1], text)
        if owner is None:
            yield detail
        elif detail.label == "grade":
            # The carcinoma in situ around an invasive one has a grade of its own.
            is_lesser = is_invasive and owner.behaviour == IN_SITU and owner.entity.start >= sentence.start
            if owner.entity.start in of_main and not is_lesser:
                yield detail
        elif owner.entity.start in of_main or owner.behaviour < IN_SITU:
            yield detail


def _owner(detail: Entity, sentence: Sentence, neighbours: Sequence[Mention], text: str) -> Mention | None:
    """Returns the nearer neighbour in the detail's sentence, or else a cancer shortly before it on its line."""

    def gap(mention: Mention) -> int:
        return max(mention.entity.start - detail.end, detail.start - mention.entity.end)

    beside = [each for each in neighbours if sentence.start <= each.entity.start < sentence.end]
    # In "carcinoma, 2 cm, grade 2, with DCIS" the grade looks back.
    if beside and beside[0].entity.start < detail.start and text.startswith((",", ";", ")"), detail.end):
        return beside[0]
    if beside:
        return min(beside, key=gap)
    for each in neighbours:
        is_shortly_before = each.entity.start < detail.start and gap(each) < _PARAGRAPH
        if (
            is_shortly_before
            and each.behaviour == MALIGNANT
            and not LINE_END.search(text, each.entity.end, detail.start)
        ):
            return each
    return None
