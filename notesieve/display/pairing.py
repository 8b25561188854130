"""Brings a result's events together again, as they arrive on two topics and in parts."""

from collections.abc import Collection, Iterator

from notesieve.shared.events import ResultEvent, Verdict

_MOST_WAITING = 5_000  # one topic may be read far ahead of the other


class Pairing:
    def __init__(self, verdicts: Collection[Verdict]) -> None:
        self._verdicts = set(verdicts)
        self._waiting: dict[str, dict[tuple[Verdict, int], ResultEvent]] = {}

    def add(self, event: ResultEvent) -> Iterator[list[ResultEvent]]:
        """The result that this event completes, or one that has waited too long for its other half."""
        arrived = self._waiting.setdefault(event.result_id, {})
        arrived[event.verdict, event.part] = event
        parts = {each.verdict: each.parts for each in arrived.values()}
        if parts.keys() >= self._verdicts and len(arrived) >= sum(parts.values()):
            yield self._take(event.result_id)
        elif len(self._waiting) > _MOST_WAITING:
            yield self._take(next(iter(self._waiting)))

    def rest(self) -> Iterator[list[ResultEvent]]:
        while self._waiting:
            yield self._take(next(iter(self._waiting)))

    def _take(self, result_id: str) -> list[ResultEvent]:
        return list(self._waiting.pop(result_id).values())
