"""Gives the `feed` label.

A note's `source` is free text that can hold an id, so a label is always a name from settings.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase

OTHER = "other"


def feed_names(feeds: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*(feed.partition("=")[0] for feed in feeds), OTHER]))


def feed_of(source: str | None, feeds: Sequence[str]) -> str:
    """Returns the first of `feeds` that matches. Each is a source, or NAME=PATTERN with the shell's wildcards."""
    for feed in feeds:
        name, has_pattern, pattern = feed.partition("=")
        if fnmatchcase(source or "", pattern) if has_pattern else source == name:
            return name
    return OTHER
