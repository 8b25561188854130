"""Every subscriber to the output topics does two things: it joins an event's parts, and keeps the event that stands.

Each verdict is followed on its own, because the strong and the weak topic are read in no fixed order.
"""

from collections.abc import Collection, Iterable

from notesieve.shared.events import ResultEvent, Verdict
from notesieve.shared.keys import Identity, identity_of


def supersedes(revision: int, held: int | None) -> bool:
    """The highest revision stands, and of equals the later. `held` is that of the note's earlier event, if any.

    A subscriber holds on to a retraction's revision too, so that an older one can't bring the note back.
    """
    return held is None or revision >= held


def standing(events: Iterable[ResultEvent]) -> dict[tuple[Identity, Verdict], ResultEvent]:
    """Returns the whole event that stands for each note and verdict, from events and parts in their topic's order."""
    joiner = Joiner()
    kept: dict[tuple[Identity, Verdict], ResultEvent] = {}
    for event in filter(None, map(joiner.add, events)):
        key = identity_of(event), event.verdict
        if supersedes(event.revision, kept[key].revision if key in kept else None):
            kept[key] = event
    return kept


def join(parts: Collection[ResultEvent]) -> ResultEvent:
    """Returns one event with the entities and the text of these parts, which share a result and a verdict."""
    ordered = sorted(parts, key=lambda each: each.part)
    entities = [entity for each in ordered for entity in each.entities]
    text = None if ordered[0].text is None else "".join(each.text or "" for each in ordered)
    return ordered[0].model_copy(update={"part": 1, "parts": 1, "entities": entities, "text": text})


class Joiner:
    """Holds an event's parts until all have come. They may come in any order, and more than once."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[str, Verdict], dict[int, ResultEvent]] = {}

    def add(self, part: ResultEvent) -> ResultEvent | None:
        """Returns the whole event, if this part completes it."""
        key = part.result_id, part.verdict
        earlier = self._waiting.pop(key, {})
        # A worker that serves a note again with other settings gives the same id to other parts.
        arrived = {number: each for number, each in earlier.items() if _same_making(each, part)} | {part.part: part}
        if len(arrived) < part.parts:
            self._waiting[key] = arrived
            return None
        return part if part.parts == 1 else join(arrived.values())

    def give_up(self) -> list[ResultEvent]:
        """Returns the parts of every unfinished event, and forgets them."""
        parts = [part for arrived in self._waiting.values() for part in arrived.values()]
        self._waiting.clear()
        return parts


def _same_making(one: ResultEvent, other: ResultEvent) -> bool:
    return (one.parts, one.annotators, one.backend) == (other.parts, other.annotators, other.backend)
