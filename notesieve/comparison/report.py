"""Counts what one run gained, lost and changed against another. Only a report's examples are patient data."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from typing import Any

from notesieve.comparison.changes import ASPECTS, Entity, differences, pair
from notesieve.comparison.runs import open_run
from notesieve.comparison.store import Halves, Reading, Side, Store
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import Verdict
from notesieve.shared.keys import Identity
from notesieve.shared.settings import Settings

NOTE_COUNTS = ("compared", "differing", "only_before", "only_after", "other_revision", "retracted", "incomplete")
ENTITY_COUNTS = ("before", "after", "same", "gained", "lost", "changed")
STRONG_COUNTS = ("strong_before", "strong_after", "strong_gained", "strong_lost", "to_strong", "to_weak")


@dataclass(frozen=True, slots=True)
class Run:
    name: str
    reading: Reading
    bundles: Counter[str] = field(default_factory=Counter)  # the compared notes of each


@dataclass(frozen=True, slots=True)
class Example:
    type: str
    kind: str  # gained, lost, or one of ASPECTS
    source: str | None
    note_id: str
    before: Entity | None
    after: Entity | None


class Report:
    def __init__(self, before: Run, after: Run, most_examples: int) -> None:
        self.before, self.after = before, after
        # `tail --only strong` gives a run with one verdict.
        ours, theirs = before.reading.verdicts, after.reading.verdicts
        self.verdicts = sorted(ours & theirs or ours | theirs)
        self.notes: Counter[str] = Counter()
        self.types: dict[str, Counter[str]] = defaultdict(Counter)
        self.summaries: Counter[str] = Counter()  # by field, the notes in which it changed
        self._most_examples = most_examples
        self._examples: dict[tuple[str, str], list[Example]] = defaultdict(list)

    @property
    def total(self) -> Counter[str]:
        return sum(self.types.values(), Counter())

    @property
    def examples(self) -> list[Example]:
        return [example for _, examples in sorted(self._examples.items()) for example in examples]

    def add(self, identity: Identity, before: Halves, after: Halves) -> None:
        before, after = ({v: side[v] for v in self.verdicts if v in side} for side in (before, after))
        if obstacle := _obstacle(before, after, self.verdicts):
            self.notes[obstacle] += 1
            return
        old, new = before[self.verdicts[0]], after[self.verdicts[0]]
        self.before.bundles[old.bundle] += 1
        self.after.bundles[new.bundle] += 1
        fields = [name for name in old.summary | new.summary if old.summary.get(name) != new.summary.get(name)]
        self.summaries.update(fields)
        kinds = [self._add_pair(identity, *both) for both in pair(_entities(before), _entities(after))]
        self.notes.update(compared=1, differing=int(bool(fields) or any(kinds)))

    def as_json(self) -> dict[str, Any]:
        columns = (*ENTITY_COUNTS, *ASPECTS, *STRONG_COUNTS)
        return {
            "before": {"name": self.before.name, "bundles": self.before.bundles},
            "after": {"name": self.after.name, "bundles": self.after.bundles},
            "verdicts": self.verdicts,
            "notes": _filled(self.notes, NOTE_COUNTS),
            "total": _filled(self.total, columns),
            "types": {label: _filled(counts, columns) for label, counts in sorted(self.types.items())},
            "summaries": self.summaries,
            "examples": [_example_as_json(example) for example in self.examples],
        }

    def _add_pair(self, identity: Identity, old: Entity | None, new: Entity | None) -> list[str]:
        """Returns the kinds of change. They count under the type that the entity had before."""
        for side, entity in (("before", old), ("after", new)):
            if entity:
                self.types[entity.label].update([side, f"strong_{side}"] if entity.verdict == "strong" else [side])
        first = old or new
        assert first is not None
        counts = self.types[first.label]
        if old and new:
            kinds = differences(old, new)
            counts["changed" if kinds else "same"] += 1
            counts[f"to_{new.verdict}"] += "verdict" in kinds
        else:
            kinds = ["lost" if old else "gained"]
            counts[f"strong_{kinds[0]}"] += first.verdict == "strong"
        counts.update(kinds)
        for kind in kinds:
            if len(examples := self._examples[first.label, kind]) < self._most_examples:
                examples.append(Example(first.label, kind, *identity, old, new))
        return kinds


def compare(before: str, after: str, settings: Settings, most_examples: int = 0) -> Report:
    """Each run is a file, `production` or a shadow's name. `most_examples` is for each type and kind of change."""
    names: dict[Side, str] = {"before": before, "after": after}
    arrivals = {side: open_run(name, settings) for side, name in names.items()}
    try:
        with closing(Store()) as store:
            runs = {side: Run(name, store.add(side, arrivals[side])) for side, name in names.items()}
            report = Report(runs["before"], runs["after"], most_examples)
            for note in store.notes():
                report.add(*note)
    except sqlite3.OperationalError as error:
        raise NotesieveError(f"can't keep the results in a temporary file ({error}); TMPDIR says where") from None
    return report


def problems(report: Report) -> Iterator[str]:
    """Yields what makes the report less than the whole answer."""
    for run in (report.before, report.after):
        if run.reading.foreign:
            yield (
                f"{run.name}: records that are no result events were passed over: {run.reading.foreign:,}, "
                f"the first at {run.reading.first_foreign}"
            )
        elif not run.reading.verdicts:
            yield f"{run.name} holds no results"
        if run.reading.unfinished:
            yield f"{run.name}: events that lack a part were passed over: {run.reading.unfinished:,}"
    if not report.notes["compared"]:
        yield "the runs have no note in common, so nothing was compared"


def _obstacle(before: Halves, after: Halves, verdicts: Collection[Verdict]) -> str | None:
    """Says why a note can't be compared, as one of NOTE_COUNTS."""
    if not (before and after):
        return "only_before" if before else "only_after" if after else "incomplete"
    for side in (before, after):  # the two topics were read at different moments
        if len(side) < len(verdicts) or len({(half.result_id, half.annotators) for half in side.values()}) > 1:
            return "incomplete"
    old, new = next(iter(before.values())), next(iter(after.values()))
    if old.is_retracted and new.is_retracted:
        return "retracted"
    # The text decides, and not the number: `extract` and a worker each give their own to a note that has none.
    if old.is_retracted or new.is_retracted or old.text_sha256 != new.text_sha256:
        return "other_revision"
    return None


def _entities(halves: Halves) -> list[Entity]:
    return [entity for half in halves.values() for entity in half.entities]


def _filled(counts: Counter[str], names: Collection[str]) -> dict[str, int]:
    return {name: counts[name] for name in names}


def _example_as_json(example: Example) -> dict[str, Any]:
    sides = {"before": example.before, "after": example.after}
    return asdict(example) | {side: entity and entity._asdict() for side, entity in sides.items()}
