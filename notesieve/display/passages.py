"""Trims the context of a span, once it has been cut by length, so that it shows no half of a word."""

import re

# A run of more than 30 characters is no word, but a script that has no spaces, and it stays cut.
_FIRST_WORD = re.compile(r"\A\S{0,30}\s+")
_LAST_WORD = re.compile(r"(?<!\s)\s+\S{0,30}\Z")


def without_first_word(before: str) -> str:
    return _FIRST_WORD.sub("", before)


def without_last_word(after: str) -> str:
    return _LAST_WORD.sub("", after)
