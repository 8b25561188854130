"""Reads the values in a stream of JSON: one a line, one after another, or the items of an array."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from notesieve.shared.feeds.limits import MAX_RECORD_BYTES, check_items, too_deep, too_large
from notesieve.shared.feeds.lines import split_lines
from notesieve.shared.feeds.outcomes import FeedError

_DECODER = json.JSONDecoder(strict=False)  # senders leave tabs and line ends unescaped in strings
# Between values: the byte order marks of joined files, and the comments and fences of pasted ones.
_FILLER = r"(?:[\s,\ufeff\x1a\x1e]++|(?://|#|```)[^\r\n]*+)*+"
_GAP = re.compile(_FILLER)
# An array, or an object that goes on past its first line, unless a whole object on the next shows it to be cut short.
_OPENS_DOCUMENT = re.compile(_FILLER + r'(\[|\{(?:[^\r\n]*[\[{,:])?[ \t]*+[\r\n]++(?!\{"[^\r\n]*\}[ \t]*+([\r\n]|$)))')
_INDENT = re.compile(r"\n[ \t]*\Z")

Located = tuple[int, object]  # a line number, and the value that starts there or a FeedError


def json_values(head: str, chunks: Iterable[str]) -> Iterator[Located]:
    """`head` is the start of the text in `chunks`. In JSON Lines, a bad line costs only itself."""
    if _OPENS_DOCUMENT.match(head):
        yield from consecutive_values(chunks)
        return
    for number, line in enumerate(split_lines(chunks), 1):
        if line is None:
            yield number, too_large("the line")
        else:
            yield from ((number, value) for _, value in consecutive_values([line]))


def consecutive_values(chunks: Iterable[str]) -> Iterator[Located]:
    """Yields values that may span lines, or an array's items. Outside an array, the first fault ends them."""
    return _Scanner(chunks).values()


def single_object(text: str) -> list[Located]:
    """Reads the common case at full speed: one object, or else nothing, for `json_values` to make sense of."""
    try:
        value = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return []
    return [(1, value)] if isinstance(value, dict) else []


class _Scanner:
    """Reads one value at a time, so that an array of any length streams."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = iter(chunks)
        self._text = ""
        self._at = 0
        self._line = 1
        self._in_array = False

    def values(self) -> Iterator[Located]:
        try:
            while first := self._skip_gap():
                if first == ("]" if self._in_array else "["):
                    self._in_array = not self._in_array
                    self._at += 1
                    continue
                line, indent = self._line, _INDENT.search(self._text, max(self._at - 20, 0), self._at)
                try:
                    yield line, self._value()
                except FeedError as error:
                    if not (self._in_array and indent and error.reason == "invalid_json"):
                        raise
                    yield line, error
                    if not self._skip_to(indent[0] + "{"):
                        return
            if self._in_array:
                raise FeedError("invalid_json", "the JSON array is cut short")
        except FeedError as error:
            yield self._line, error

    def _skip_gap(self) -> str:
        """Move to the next value's first character and return it, or nothing at the end."""
        while True:
            gap = _GAP.match(self._text, self._at)
            self._move(gap.end() if gap else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _skip_to(self, opening: str) -> bool:
        """In an array with each item on a line of its own, a bad item costs only itself."""
        while (found := self._text.find(opening, self._at)) < 0:
            self._move(max(self._at, len(self._text) - len(opening)))
            if not self._read_more():
                return False
        self._move(found)
        return True

    def _value(self) -> object:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # A fault well before the end of what we hold is not one that more text will cure.
                curable = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if curable and self._read_more():
                    continue
                if not curable and not self._in_array:
                    self._move(error.pos)  # in a long document, the fault's line is more use than the first
                cause = error.msg.removesuffix(" at").removesuffix(" starting")
                raise FeedError("invalid_json", f"not valid JSON: {cause}") from None
            except RecursionError:
                raise too_deep("the JSON") from None
            except ValueError:
                raise FeedError("invalid_json", "not valid JSON: a number has thousands of digits") from None
            self._move(end)
            return value

    def _move(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self) -> bool:
        """Double what is held, so that parsing a long value again and again stays linear."""
        held = len(self._text) - self._at
        if held > MAX_RECORD_BYTES:
            raise too_large("the JSON value")
        more: list[str] = []
        size = 0
        for chunk in self._chunks:
            more.append(chunk)
            size += len(chunk)
            if size > min(held, MAX_RECORD_BYTES - held):
                break
        if size:
            self._text, self._at = "".join(chain([self._text[self._at :]], more)), 0
            check_items("the JSON", sum(map(self._text.count, ",[{")))
        return size > 0
