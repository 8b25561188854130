"""Knows a message's delimiters, and the escapes that stand for them in text."""

import re
from dataclasses import dataclass
from functools import lru_cache

from notesieve.shared.text import decode

_MAX_REPEAT = 9  # of blank lines or spaces asked for by one escape


@dataclass(frozen=True, slots=True)
class Delimiters:
    field: str = "|"
    component: str = "^"
    repetition: str = "~"
    escape: str = "\\"
    subcomponent: str = "&"
    truncation: str = "#"


def unescape(text: str, delimiters: Delimiters, charset: str | None) -> str:
    """It takes one pass. What isn't a known escape stays as it is, for senders leave backslashes bare, as in `N\\V`."""
    if delimiters.escape not in text:
        return text
    simple = {
        "F": delimiters.field,
        "S": delimiters.component,
        "R": delimiters.repetition,
        "E": delimiters.escape,
        "T": delimiters.subcomponent,
        "P": delimiters.truncation,
    }

    def meaning(escape: re.Match[str]) -> str:
        if escape["hex"]:
            data = bytes.fromhex(escape["hex"].replace(delimiters.escape, "").replace("X", ""))
            return decode(data.replace(b"\0", b""), charset)
        if command := (escape["command"] or "").lower():
            count = min(max(int(escape["count"] or 1), 1), _MAX_REPEAT)
            return {"br": "\n", "ce": "\n", "sp": "\n" * count, "sk": " " * count}.get(command, "")
        return simple.get(escape["letter"], "")

    return _escapes(delimiters.escape).sub(meaning, text)


@lru_cache(maxsize=8)
def _escapes(character: str) -> re.Pattern[str]:
    mark, byte = re.escape(character), "(?:[0-9A-Fa-f]{2})"
    return re.compile(
        rf"{mark}(?:(?P<letter>[FSRETPHN])"
        rf"|(?P<hex>X{byte}++(?:{mark}{mark}X{byte}++(?={mark}))*+)"  # a run, as one character's bytes may be apart
        r"|\.(?P<command>(?i:br|ce|sp|sk|in|ti|fi|nf)) ?(?P<count>[+-]?[0-9]{1,4})?"
        rf"|C{byte}{{2}}|M{byte}{{2,3}}){mark}"
    )
