"""Java programs, fetched once with Maven into the user's cache folder."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from notesieve.shared.errors import NotesieveError

DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"


class LaunchError(NotesieveError):
    """A local server could not be fetched or started."""


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "notesieve" / name


@contextmanager
def fetching(program: str, folder: Path) -> Iterator[Path]:
    """Gives an empty folder to fill, which then becomes `folder`. So that one is whole or absent."""
    print(f"Fetching {program} with Maven, once, into {folder}", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (filled := Path(scratch, folder.name)).mkdir()
        yield filled
        try:
            filled.rename(folder)
        except OSError:
            if not folder.is_dir():  # else another process was quicker
                raise


def download(into: Path, *arguments: str) -> None:
    command = ["mvn", "--batch-mode", "--quiet", *arguments, f"-DoutputDirectory={into.absolute()}"]
    maven = subprocess.run(command, cwd=into, capture_output=True, text=True)
    if maven.returncode:
        raise LaunchError(f"Maven could not fetch {into.name}:\n{maven.stdout[-2000:]}")
