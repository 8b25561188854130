"""Chooses what each reviewer sees next."""

import time
from collections.abc import Collection, Sequence

from notesieve.review.cases import Case

_HOLD_SECONDS = 120  # an open page renews its hold every two seconds, or every minute in a hidden tab


class Dealer:
    """Deals in one random order, so that the reviews are a random sample whenever the reviewers stop.

    Each holder has one case at a time, which nobody else is dealt.
    """

    def __init__(self) -> None:
        self._held: dict[str, tuple[str, float]] = {}  # by holder: the case's id, and until when

    def deal(self, waiting: Sequence[Case], holder: str, skipped: Collection[str], wanted: str = "") -> Case | None:
        """The case that is `wanted` comes first, if it is still free."""
        self._held.pop(holder, None)
        taken = {*skipped, *self._held_by_others(holder)}
        free = (case for case in waiting if case.id not in taken)
        if case := min(free, key=lambda case: (case.id != wanted, case.lot), default=None):
            self.hold(case.id, holder)
        return case

    def hold(self, case_id: str, holder: str) -> bool:
        """Takes or renews a hold, unless another has the case."""
        if is_free := case_id not in self._held_by_others(holder):
            self._held[holder] = (case_id, time.monotonic() + _HOLD_SECONDS)
        return is_free

    def _held_by_others(self, holder: str) -> set[str]:
        now = time.monotonic()
        self._held = {name: (case_id, until) for name, (case_id, until) in self._held.items() if until > now}
        return {case_id for name, (case_id, _) in self._held.items() if name != holder}
