"""Prints the events of the output topics."""

import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress

from confluent_kafka import Message

from notesieve.display.card import card
from notesieve.display.output import console, until_output_closes, warn, write_lines
from notesieve.display.pairing import Pairing
from notesieve.shared.encodings.events import JSON, EventReader, NotAnEvent
from notesieve.shared.encodings.framing import unframe
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import ResultEvent, Verdict
from notesieve.shared.kafka import await_broker, place_of, read_to_end
from notesieve.shared.settings import Settings
from notesieve.subscriber import Subscriber

_POLL_SECONDS = 0.2
_QUIET_SECONDS = 2.0  # after so long with no record, a result's other half is not coming


def tail_topics(
    settings: Settings, verdicts: Sequence[Verdict], *, from_beginning: bool, stop_at_end: bool, as_json: bool
) -> None:
    topics = [settings.strong_topic if verdict == "strong" else settings.weak_topic for verdict in verdicts]
    reader = EventReader(settings)
    await_broker(settings)
    records = read_to_end(settings, topics) if stop_at_end else _follow(settings, topics, from_beginning)
    events = _Events(records, reader)
    with until_output_closes(), suppress(*(() if stop_at_end else (KeyboardInterrupt,))):
        if as_json:
            _print_json(events)
        else:
            _print_cards(events, verdicts)
    if events.foreign:
        raise NotesieveError(f"records that are no result events were passed over: {events.foreign:,}")


def _follow(settings: Settings, topics: Sequence[str], from_beginning: bool) -> Generator[Message | None, None, None]:
    """None stands for a quiet spell."""
    with closing(Subscriber(settings, topics, from_beginning)) as subscriber:
        warn(f"following {' and '.join(topics)}; Ctrl-C stops")
        last = time.monotonic()
        while True:
            record = subscriber.poll(_POLL_SECONDS)
            if record is not None or time.monotonic() - last > _QUIET_SECONDS:
                yield record
                last = time.monotonic()


class _Events:
    """Yields each record's event with its bytes. A record of another kind is told on stderr, and counted."""

    def __init__(self, records: Iterable[Message | None], reader: EventReader) -> None:
        self._records = records
        self._reader = reader
        self.foreign = 0

    def __iter__(self) -> Iterator[tuple[ResultEvent, bytes] | None]:
        for record in self._records:
            if record is None:
                yield None
                continue
            value = record.value() or b""
            try:
                yield self._reader.read(ResultEvent, value), value
            except NotAnEvent as error:
                self.foreign += 1
                warn(f"{place_of(record)}: not a result event: {error}")


def _print_json(events: _Events) -> None:
    # A JSON record's own bytes keep any field that a newer worker adds. In JSON a line end can only be spacing.
    for event, value in filter(None, events):
        write_lines([JSON.encode(event) if unframe(value) else value.replace(b"\n", b" ").replace(b"\r", b" ")])


def _print_cards(events: _Events, verdicts: Sequence[Verdict]) -> None:
    screen, pairing = console(), Pairing(verdicts)
    for arrival in events:
        for result in pairing.add(arrival[0]) if arrival else pairing.rest():
            screen.print(card(result))
    for result in pairing.rest():
        screen.print(card(result))
