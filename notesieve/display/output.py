"""Standard output takes cards for a person or JSON Lines for a program, and standard error takes warnings."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console

from notesieve.shared.errors import NotesieveError

_WIDEST = 120  # longer lines are hard to read


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with status 1


def console() -> Console:
    """Takes no text for markup, and survives a terminal that lacks a character."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    made = _Console(markup=False, emoji=False, highlight=False)
    made.width = min(made.width, _WIDEST)
    return made


def write_lines(lines: Iterable[bytes]) -> None:
    """Bytes go out as they are, so the output is UTF-8 in any locale."""
    for line in lines:
        sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


@contextmanager
def until_output_closes() -> Iterator[None]:
    """Ends its block quietly when the reader, such as `head`, has had enough."""
    try:
        yield
    except OSError as error:
        # Python flushes once more at exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise NotesieveError(f"can't write the output: {error.strerror}") from None


def warn(message: str) -> None:
    print("notesieve:", printable(message), file=sys.stderr)


def printable(line: str) -> str:
    """Replaces what is not printable, so that a file's name, or a record's content, can't play with the terminal."""
    return "".join(character if character.isprintable() else "\ufffd" for character in line)
