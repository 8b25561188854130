"""Keeps the results that stand in each run on disk, as a month's would not fit in memory, and pairs them by note."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Literal

from pydantic import TypeAdapter

from notesieve.comparison.changes import Entity
from notesieve.comparison.runs import Arrival
from notesieve.shared.events import ResultEvent, Verdict
from notesieve.shared.keys import Identity, identity_of
from notesieve.shared.subscription import Joiner, supersedes

Side = Literal["before", "after"]


@dataclass(frozen=True, slots=True)
class Half:
    """This is what a comparison needs of one verdict's event."""

    result_id: str
    bundle: str
    annotators: str | None
    is_retracted: bool
    text_sha256: str
    summary: dict[str, str | None]
    entities: list[Entity]


Halves = dict[Verdict, Half]
_HALF = TypeAdapter(Half)


@dataclass(slots=True)
class Reading:
    """This is what one run held, beside its results."""

    verdicts: set[Verdict] = field(default_factory=set)
    foreign: int = 0  # records that are no result events
    first_foreign: str | None = None
    unfinished: int = 0  # events that lack a part


class Store:
    """Close it. SQLite keeps a database with no name in a temporary file that nothing else can open, or outlive."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute(
            "CREATE TABLE standing (note, side, verdict, revision, half, PRIMARY KEY (note, side, verdict))"
        )

    def close(self) -> None:
        self._database.close()

    def add(self, side: Side, arrivals: Iterable[Arrival]) -> Reading:
        reading, joiner = Reading(), Joiner()
        for place, part in arrivals:
            if part is None:
                reading.foreign += 1
                reading.first_foreign = reading.first_foreign or place
            elif event := joiner.add(part):
                reading.verdicts.add(event.verdict)
                self._keep(side, event)
        reading.unfinished = len({(part.result_id, part.verdict) for part in joiner.give_up()})
        return reading

    def notes(self) -> Iterator[tuple[Identity, Halves, Halves]]:
        """Yields each note of either run, with what stands for it before and after."""
        rows = self._database.execute("SELECT note, side, verdict, half FROM standing ORDER BY note")
        for note, found in groupby(rows, itemgetter(0)):
            sides: dict[Side, Halves] = {"before": {}, "after": {}}
            for _, side, verdict, half in found:
                sides[side][verdict] = _HALF.validate_json(half)
            source, note_id = json.loads(note)
            yield (source, note_id), sides["before"], sides["after"]

    def _keep(self, side: Side, event: ResultEvent) -> None:
        key = json.dumps(identity_of(event)), side, event.verdict
        held = self._database.execute("SELECT revision FROM standing WHERE (note, side, verdict) = (?, ?, ?)", key)
        if supersedes(event.revision, next((revision for (revision,) in held), None)):
            row = *key, event.revision, _HALF.dump_json(_half_of(event))
            self._database.execute("REPLACE INTO standing VALUES (?, ?, ?, ?, ?)", row)


def _half_of(event: ResultEvent) -> Half:
    return Half(
        result_id=event.result_id,
        bundle=event.bundle,
        annotators=event.annotators,
        is_retracted=event.status == "retracted",
        text_sha256=event.text_sha256,
        summary=event.summary.model_dump(exclude={"entities"}) if event.summary else {},
        entities=[Entity.of(entity, event.verdict) for entity in event.entities],
    )
