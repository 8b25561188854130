"""Clinical NER with a strong or weak verdict for every entity. Start with `notesieve.Extractor`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from notesieve.api import Analysis, Attribute, Concept, Entity, Extractor, Note, NotesieveError, Summary, explain

__all__ = ["Analysis", "Attribute", "Concept", "Entity", "Extractor", "Note", "NotesieveError", "Summary", "explain"]


def __getattr__(name: str) -> object:
    """The API loads at its first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from notesieve import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
