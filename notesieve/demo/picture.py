"""Saves what the demo showed as an SVG image."""

import re
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI

from notesieve.shared.errors import ConfigError

WIDTH = 104


def save_picture(screen: Console, path: Path) -> None:
    """`screen` must have been recording."""
    picture = screen.export_svg(title="notesieve demo", theme=MONOKAI, unique_id="demo")
    offline = re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)  # rich would fetch its font from the web
    try:
        path.write_text(offline, encoding="utf-8")
    except OSError as error:
        raise ConfigError(f"can't write {path}: {error.strerror}") from None
