"""These are the ways in which a batch, or the worker, can end early."""

from notesieve.shared.errors import NotesieveError
from notesieve.shared.kafka import BrokerError


class Aborted(BrokerError):
    """Nothing of the batch was committed, and it can be tried again."""


class Refused(Aborted):
    """The broker refused a record as too large. The next try makes smaller ones."""


class Stopped(BaseException):
    """The worker must stop, and the batch in hand would take too long. No `except Exception` takes it for poison."""


class Fenced(NotesieveError):
    """The broker accepts no more transactions from this process."""

    exit_status = 4


class Stalled(NotesieveError):
    """A batch, a call of the Kafka client or the shutdown passed its deadline."""

    exit_status = 5


class WorkerFault(NotesieveError):
    """The worker is to blame, not a note, so going on would drain the topic into dead letters."""
