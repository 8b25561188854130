"""Brings a result's strong and weak events together for one card."""

from collections.abc import Collection, Iterator

from notesieve.shared.events import ResultEvent, Verdict
from notesieve.shared.subscription import Joiner

_MOST_WAITING = 5_000  # one topic may be read far ahead of the other


class Pairing:
    def __init__(self, verdicts: Collection[Verdict]) -> None:
        self._verdicts = set(verdicts)
        self._joiner = Joiner()
        self._waiting: dict[str, dict[Verdict, ResultEvent]] = {}

    def add(self, part: ResultEvent) -> Iterator[list[ResultEvent]]:
        """Yields the result that this part completes, or one that has waited too long for its other half."""
        if (event := self._joiner.add(part)) is None:
            return
        arrived = self._waiting.setdefault(event.result_id, {})
        arrived[event.verdict] = event
        if arrived.keys() >= self._verdicts:
            yield list(self._waiting.pop(event.result_id).values())
        elif len(self._waiting) > _MOST_WAITING:
            yield list(self._waiting.pop(next(iter(self._waiting))).values())

    def rest(self) -> list[list[ResultEvent]]:
        """Returns what has come of every unfinished result, and forgets it."""
        results = {result_id: list(arrived.values()) for result_id, arrived in self._waiting.items()}
        for part in self._joiner.give_up():
            if part.verdict not in self._waiting.get(part.result_id, ()):
                results.setdefault(part.result_id, []).append(part)
        self._waiting.clear()
        return list(results.values())
