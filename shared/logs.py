"""Writes structured logs on stderr that can't repeat a note.

    log = get_logger(__name__)
    log.warning("dead_letter", reason="not_json", partition=3, offset=17)

Exceptions and other libraries' messages often quote their input. So an exception is logged as its type and the
places in its traceback, and another library's message as the place that logged it.
"""

import json
import logging
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

from notesieve.shared.errors import NotesieveError
from notesieve.shared.settings import LogSettings

CLIENT_LOGGER = "librdkafka"
_OUR_LOGGER = "notesieve"
# Log lines name these parts without the package that they are installed in.
_PACKAGE_PREFIX = re.compile(r"^notesieve\.(?=(consumer|producer|shared)\b)")

# Without `configure_logging`, Python would print these between a command's progress bars.
logging.getLogger(CLIENT_LOGGER).addHandler(logging.NullHandler())


class Logger:
    """Logs an event's name with fields. Neither may hold a note's text, an id or a secret."""

    def __init__(self, name: str) -> None:
        self._logger = logging.getLogger(name)

    def debug(self, event: str, **fields: object) -> None:
        self._logger.debug(event, extra={"fields": fields})

    def info(self, event: str, **fields: object) -> None:
        self._logger.info(event, extra={"fields": fields})

    def warning(self, event: str, **fields: object) -> None:
        self._logger.warning(event, extra={"fields": fields})

    def error(self, event: str, **fields: object) -> None:
        self._logger.error(event, extra={"fields": fields})


def get_logger(name: str) -> Logger:
    return Logger(name)


def describe(error: BaseException) -> dict[str, object]:
    """Returns the fields of an exception that are safe to log."""
    if isinstance(error, NotesieveError):
        return {"error": type(error).__name__, "message": str(error)}
    frames = traceback.walk_tb(error.__traceback__)
    places = [f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}" for frame, line in frames]
    cause = {"cause": type(error.__cause__).__name__} if error.__cause__ else {}
    return {"error": type(error).__name__, "traceback": places, **cause}


def configure_logging(settings: LogSettings) -> None:
    """Takes over the process's logging, its warnings and its uncaught exceptions."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(as_json=settings.log_format == "json"))
    # librdkafka warns of each consumer property that a producer ignores, but ours go to all clients on purpose.
    handler.addFilter(lambda record: record.name != CLIENT_LOGGER or "CONFWARN" not in record.getMessage())
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    for name in (_OUR_LOGGER, CLIENT_LOGGER):
        logging.getLogger(name).setLevel(level)
    logging.captureWarnings(True)
    sys.excepthook = lambda _kind, error, _traceback: _log_uncaught(error)
    threading.excepthook = lambda raised: _log_uncaught(raised.exc_value)
    sys.unraisablehook = lambda raised: _log_uncaught(raised.exc_value)


def _log_uncaught(error: BaseException | None) -> None:
    get_logger(__name__).error("uncaught_exception", **(describe(error) if error else {}))


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        event, fields = _safe_content(record)
        if record.exc_info and record.exc_info[1]:
            fields |= describe(record.exc_info[1])
        if self._as_json:
            logger = _PACKAGE_PREFIX.sub("", record.name)
            head = {"time": time, "level": record.levelname.lower(), "logger": logger, "event": event}
            return json.dumps(head | fields, default=str)
        pairs = (f"{name}={json.dumps(value, default=str)}" for name, value in fields.items())
        return " ".join([time, f"{record.levelname:<7}", event, *pairs])


def _safe_content(record: logging.LogRecord) -> tuple[str, dict[str, Any]]:
    if record.name.partition(".")[0] == _OUR_LOGGER:
        return record.getMessage(), dict(getattr(record, "fields", {}))
    if record.name == CLIENT_LOGGER:  # it speaks of connections and offsets, never of what a record holds
        return "kafka_client", {"message": record.getMessage()}
    return "library_message_withheld", {"place": f"{record.pathname}:{record.lineno}"}
