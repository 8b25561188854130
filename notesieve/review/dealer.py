"""Chooses what each reviewer sees next."""

import time
from collections.abc import Collection, Sequence

from notesieve.review.ledger import Case

_HOLD_SECONDS = 120


class Dealer:
    """Deals in one random order, so that the reviews are a random sample whenever the reviewers stop.

    A case is held for its reviewer for a while, which spares two people the same work. Nothing rests on that.
    """

    def __init__(self) -> None:
        self._held: dict[str, tuple[str, float]] = {}  # by reviewer: the case's id, and until when

    def deal(self, waiting: Sequence[Case], reviewer: str, skipped: Collection[str]) -> Case | None:
        now = time.monotonic()
        held = {name: hold for name, hold in self._held.items() if name != reviewer and hold[1] > now}
        taken = {*skipped, *(case_id for case_id, _ in held.values())}
        case = min((case for case in waiting if case.id not in taken), key=lambda case: case.lot, default=None)
        self._held = held | ({reviewer: (case.id, now + _HOLD_SECONDS)} if case else {})
        return case
