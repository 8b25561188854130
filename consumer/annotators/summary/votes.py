"""Settles a field by the votes of the entities that state it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from notesieve.consumer.results import Entity

LEAD = 2  # a winner needs this many times the votes of the runner-up


class Vote(NamedTuple):
    value: str
    weight: float
    entity: Entity


def stated(entity: Entity, name: str) -> str | None:
    """Returns the entity's first attribute of this name."""
    return next((each.value for each in entity.attributes if each.name == name), None)


def elect(votes: Sequence[Vote], is_narrower: Callable[[str, str], bool] | None = None) -> list[Vote]:
    """Returns the votes for the clear winner, or none. A value gives way to a narrower one, as T1 does to T1c."""
    totals: dict[str, float] = defaultdict(float)
    for vote in votes:
        totals[vote.value] += vote.weight
    if is_narrower:
        totals = {
            value: sum(weight for other, weight in totals.items() if other == value or is_narrower(value, other))
            for value in totals
            if not any(is_narrower(other, value) for other in totals if other != value)
        }
    ranked = sorted(totals, key=totals.__getitem__, reverse=True)
    if not ranked or (len(ranked) > 1 and totals[ranked[0]] < LEAD * totals[ranked[1]]):
        return []
    return [vote for vote in votes if vote.value == ranked[0]]


def preferring(votes: Sequence[Vote], is_better: Callable[[Vote], bool]) -> Sequence[Vote]:
    """Returns the better votes if there are any, and otherwise all."""
    return [vote for vote in votes if is_better(vote)] or votes
