"""Makes output folders."""

import os
from pathlib import Path

from notesieve.shared.errors import ConfigError


def make_folder(folder: Path) -> None:
    """Call it before long work, so that a wrong path doesn't waste that."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(f"the folder {folder} can't be made: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise ConfigError(f"the folder {folder} is not writable")
