"""Reads a run's events: production's or a shadow's from their topics, or those in a file of JSON Lines."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from notesieve.shared.encodings.events import EventReader
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.events import ResultEvent
from notesieve.shared.kafka import await_broker, create_admin, place_of, read_to_end
from notesieve.shared.settings import PRODUCTION, SHADOW_NAME, Settings
from notesieve.shared.shadow import shadow_settings
from notesieve.shared.text import text_lines

STDIN = "-"

Arrival = tuple[str, ResultEvent | None]  # where a record stands, and its event unless it is something else


def open_run(name: str, settings: Settings) -> Iterator[Arrival]:
    """Fails at once if there is no such run, so that a slip in the second name costs no reading of the first."""
    path, reader = Path(name), EventReader(settings)
    if name == STDIN or (path.exists() and not path.is_dir()):
        return _from_file(name, reader)
    if not SHADOW_NAME.fullmatch(name):
        raise ConfigError(f"{name} is no file: give a file of events, {PRODUCTION}, or a shadow's name")
    await_broker(settings)
    if name != PRODUCTION:
        settings = shadow_settings(settings, name)
        if settings.strong_topic not in create_admin(settings).list_topics(timeout=settings.broker_timeout).topics:
            raise ConfigError(f"{name} is neither a file nor a shadow: no topic {settings.strong_topic} can be seen")
    return _from_topics(settings, reader)


def _from_topics(settings: Settings, reader: EventReader) -> Iterator[Arrival]:
    for record in read_to_end(settings, [settings.strong_topic, settings.weak_topic]):
        yield place_of(record), reader.result_in(record.value())


def _from_file(name: str, reader: EventReader) -> Iterator[Arrival]:
    try:
        with _open(name) as stream, text_lines(stream) as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield f"line {number}", reader.result_in(line.encode())
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise NotesieveError(f"can't read {name}: it is cut short, or is no gzip file") from None
    except OSError as error:
        raise ConfigError(f"can't read {name}: {error.strerror}") from None


def _open(name: str) -> io.BufferedReader | gzip.GzipFile:
    if name == STDIN:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return gzip.open(name) if name.lower().endswith(".gz") else Path(name).open("rb")
