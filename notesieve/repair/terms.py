"""Turns reviewers' corrections into suggested site terms.

A term acts on every note, whatever the context. So a string is suggested only where no review speaks against it.
"""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from notesieve.consumer.annotators.terms.file import MOST_CHARACTERS, SILENCE, Term, as_cell
from notesieve.consumer.annotators.terms.matching import TermIndex, spelling_of
from notesieve.review.cases import Case
from notesieve.review.ledger import Snapshot
from notesieve.shared.errors import ConfigError
from notesieve.shared.stream_events import FeedbackEvent

_LONGEST_ABBREVIATION = 5  # up to this length, case tells words apart: "ALL" is a leukaemia, and "all" is not

DISPUTED = "reviews disagree, or it is right in another context"
INSIDE = "it would replace a longer entity"
UNFIT = "it is too long, or its type is not the bundle's"
RARE = "it has too few reviews"


@dataclass(frozen=True)
class Suggestion:
    text: str
    label: str
    reviews: int  # those that asked for it
    reviewers: int
    sampled: int  # the sample's entities with this text, reviewed or not


@dataclass(frozen=True)
class Suggestions:
    terms: list[Suggestion]  # the best supported first
    held_back: Counter[str]  # strings, by the reason


@dataclass(frozen=True)
class _Vote:
    """What one review says of one string."""

    text: str
    reviewer: str
    label: str | None = None  # what the string is, where the review says
    denied: str | None = None  # otherwise, what it is not
    corrects: bool = True


def suggest_terms(snapshot: Snapshot, labels: Sequence[str], fewest_reviews: int = 1) -> Suggestions:
    ballots: defaultdict[str, list[_Vote]] = defaultdict(list)
    for case in snapshot.cases:
        for vote in _votes(case, snapshot.answers[case.id]) if case.id in snapshot.answers else ():
            ballots[_key(vote.text)].append(vote)
    sampled = Counter(_key(case.passage.entity) for case in snapshot.cases)
    agreed, held_back = [], Counter[str]()
    for key, votes in ballots.items():
        if not (asking := [vote for vote in votes if vote.corrects]):
            continue
        text, label = min(" ".join(vote.text.split()) for vote in asking), _agreed_label(votes)
        if label is None:
            held_back[DISPUTED] += 1
        elif label not in (*labels, SILENCE) or not 0 < len(text) <= MOST_CHARACTERS:
            held_back[UNFIT] += 1
        elif len(asking) < fewest_reviews:
            held_back[RARE] += 1
        else:
            agreed.append(Suggestion(text, label, len(asking), len({vote.reviewer for vote in asking}), sampled[key]))
    inside = _inside_longer_entities(agreed, snapshot)
    terms = sorted((each for each in agreed if each.text not in inside), key=lambda each: (-each.reviews, each.text))
    return Suggestions(terms, held_back + Counter({INSIDE: len(inside)}))


def write_terms(path: Path, terms: Sequence[Suggestion]) -> None:
    """It overwrites nothing, as the file could be the one that workers serve."""
    try:
        with path.open("x", encoding="utf-8-sig", newline="") as file:  # the mark tells Excel that it is UTF-8
            rows = csv.writer(file, quoting=csv.QUOTE_ALL)  # so that no spreadsheet splits a text at a semicolon
            rows.writerow(("text", "label", "match_case", "reviews", "reviewers", "sampled"))
            for term in terms:
                match_case = "yes" if _case_matters(term.text) else "no"
                rows.writerow((as_cell(term.text), term.label, match_case, term.reviews, term.reviewers, term.sampled))
    except OSError as error:
        raise ConfigError(f"can't write {path}: {error.strerror}") from None


def _votes(case: Case, given: FeedbackEvent) -> Iterator[_Vote]:
    text, reviewer, correction = case.passage.entity, given.reviewer, given.correction
    if given.answer == "right":
        yield _Vote(text, reviewer, case.label, corrects=False)
    elif given.answer == "not_an_entity":
        yield _Vote(text, reviewer, SILENCE)
    elif correction and (right_text := case.passage.text_at(correction.start, correction.end)):
        yield _Vote(right_text, reviewer, correction.label)
        # Extra words are wrong anywhere, but a part of a name, as "pain" is of "chest pain", may be whole elsewhere.
        start, end = case.passage.span
        if start < correction.start or correction.end < end:
            yield _Vote(text, reviewer, denied=case.label)
    else:
        yield _Vote(text, reviewer, denied=case.label)


def _agreed_label(votes: Sequence[_Vote]) -> str | None:
    label, *others = {vote.label for vote in votes if vote.label} or {SILENCE}
    return None if others or any(vote.denied == label for vote in votes) else label


def _inside_longer_entities(terms: Sequence[Suggestion], snapshot: Snapshot) -> set[str]:
    """A match replaces the entity around it, which is a loss unless a review found that entity wrong."""
    adding = (term for term in terms if term.label != SILENCE)
    index = TermIndex(("", Term(term.text, term.label, _case_matters(term.text), ())) for term in adding)
    wrong = {key for key, given in snapshot.answers.items() if given.answer != "right"}
    trusted = {
        case.passage.entity
        for case in snapshot.cases
        if case.id not in wrong and (case.verdict == "strong" or case.id in snapshot.answers)
    }
    return {term.text for text in trusted for start, end, _, term in index.matches(text) if end - start < len(text)}


def _case_matters(text: str) -> bool:
    return len("".join(text.split())) <= _LONGEST_ABBREVIATION


def _key(text: str) -> str:
    """Strings with one key would be one term."""
    return spelling_of(text) if _case_matters(text) else spelling_of(text).casefold()
