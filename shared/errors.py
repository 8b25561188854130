"""Failures that a person can act on.

Their messages name a cause and never hold a note's text, an id or a secret, so they are safe to print and to log.
"""


class NotesieveError(Exception):
    """This is the base of every failure that notesieve names."""

    exit_status = 1


class ConfigError(NotesieveError):
    """A setting, flag or path is wrong. Restarting will not help."""

    exit_status = 2


class BundleError(ConfigError):
    """A bundle or its NER model is missing, damaged or of a newer format."""


class CorpusError(NotesieveError):
    """An annotated corpus can't be read or is unfit for its purpose."""


class BackendError(NotesieveError):
    """The device or the runtime failed. No note is to blame."""
