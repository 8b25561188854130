"""Pairs the entities that two runs found in one text, and says how a pair differs."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self

from notesieve.shared.events import EntityEvent, Verdict


class Entity(NamedTuple):
    """This is what counts in a comparison. Ids and probabilities differ with any new bundle, and so don't."""

    label: str
    start: int
    end: int
    text: str
    verdict: Verdict
    assertion: str
    attributes: tuple[str, ...]
    concepts: tuple[str, ...]

    @classmethod
    def of(cls, event: EntityEvent, verdict: Verdict) -> Self:
        return cls(
            label=event.label,
            start=event.start,
            end=event.end,
            text=event.text,
            verdict=verdict,
            assertion=event.assertion,
            attributes=tuple(sorted({f"{each.name}={each.value}" for each in event.attributes})),
            concepts=tuple(sorted({f"{each.system} {each.code}" for each in event.concepts})),
        )


ASPECTS: dict[str, Callable[[Entity], object]] = {
    "span": lambda entity: (entity.start, entity.end),
    "type": lambda entity: entity.label,
    "verdict": lambda entity: entity.verdict,
    "assertion": lambda entity: entity.assertion,
    "attributes": lambda entity: entity.attributes,
    "concepts": lambda entity: entity.concepts,
}


def differences(before: Entity, after: Entity) -> list[str]:
    return [aspect for aspect, value_of in ASPECTS.items() if value_of(before) != value_of(after)]


def pair(before: Sequence[Entity], after: Sequence[Entity]) -> Iterator[tuple[Entity | None, Entity | None]]:
    """Yields every entity once: with its likest among those that it overlaps, or else with None."""
    unpaired_before, unpaired_after = dict(enumerate(before)), dict(enumerate(after))
    for old, new in sorted(_overlapping(before, after), key=lambda at: _unlikeness(before[at[0]], after[at[1]])):
        if old in unpaired_before and new in unpaired_after:
            yield unpaired_before.pop(old), unpaired_after.pop(new)
    yield from ((lost, None) for lost in unpaired_before.values())
    yield from ((None, gained) for gained in unpaired_after.values())


def _unlikeness(before: Entity, after: Entity) -> tuple[bool, bool, int]:
    """The same span counts most, then the same type, then the characters in common."""
    shared = min(before.end, after.end) - max(before.start, after.start)
    return (before.start, before.end) != (after.start, after.end), before.label != after.label, -shared


def _overlapping(before: Sequence[Entity], after: Sequence[Entity]) -> Iterator[tuple[int, int]]:
    """Yields positions in the two lists. It sweeps the text once, as a long note has tens of thousands of entities."""
    waiting = sorted(range(len(after)), key=lambda new: after[new].start, reverse=True)
    near: list[int] = []
    for old, entity in sorted(enumerate(before), key=lambda each: each[1].start):
        while waiting and after[waiting[-1]].start < entity.end:
            near.append(waiting.pop())
        near = [new for new in near if after[new].end > entity.start]
        yield from ((old, new) for new in near if after[new].start < entity.end)
