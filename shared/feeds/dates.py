"""Reads dates as people and spreadsheets spell them."""

import re
from datetime import UTC, datetime, timedelta
from typing import Literal

from dateutil import parser

from notesieve.shared.feeds.outcomes import FeedError
from notesieve.shared.feeds.zones import zone_of

DateOrder = Literal["day-first", "month-first"]

_COMPACT = re.compile(
    r"(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?(?:\.(\d{1,6})\d*)?(Z|[+-]\d\d(?::?\d\d)?)?", re.ASCII
)
# dateutil never sees the zone: it reverses `GMT+2`, refuses long names, and follows the machine's own zone.
_ZONED = re.compile(
    r"(?P<clock>.*?\d:\d\d(?::\d\d(?:[.,]\d+)?)?+(?: ?[ap]\.?m\b\.?)?+) ?"
    r"(?P<zone>[-+(\[a-z].*?)(?P<year>(?<=[a-z\d]) [12]\d{3})?",
    re.ASCII | re.IGNORECASE,
)
_NUMERIC = re.compile(r"(?<![\d:])(\d{1,4})([^\w:]+)(\d\d?)[^\w:]+(\d{1,4})(?![\d:])")
_NEEDLESS_PM = re.compile(r"(?<![\d:])((?:1[3-9]|2\d):\d\d[\d:.,]*) ?p\.?m\b\.?", re.IGNORECASE)  # as in 14:30 PM
_BARE_DIGITS = re.compile(r"\d{6}(?!\d)")  # 010226 has six readings
_UNLIKE_DATES = datetime(2000, 1, 1), datetime(2004, 3, 3)  # what a value leaves out differs between its two readings
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


class _Spellings(parser.parserinfo):
    def jump(self, name: str) -> bool:
        """A day of the week says nothing new, however it is shortened."""
        return super().jump(name) or name.lower() in ("tues", "weds", "thur", "thurs")

    def month(self, name: str) -> int | None:
        """A month's name may be cut anywhere after its third letter."""
        is_start = any(names[-1].startswith(name.capitalize()) for names in self.MONTHS)
        return super().month(name[:3]) if is_start else None

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Two digits mean 1969 to 2068, whatever today's date is."""
        return year if century_specified or year > 99 else datetime.strptime(f"{year:02}", "%y").year


def compact_time(value: str) -> datetime | None:
    """Read HL7's YYYY[MM[DD[HH[MM[SS[.S]]]]]][+ZZZZ], or return None if it isn't that."""
    if not (match := _COMPACT.fullmatch(value.strip())):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
    microsecond = int((match[7] or "").ljust(6, "0"))
    try:
        return datetime(year, month or 1, day or 1, hour, minute, second, microsecond, zone_of(match[8] or ""))
    except ValueError:
        return None


def feed_time(value: str) -> datetime | None:
    """Read a time in a feed, where a bad one is not worth the note."""
    try:
        return parse_time(value, None) if value else None
    except FeedError:
        return None


def parse_time(value: str, order: DateOrder | None) -> datetime:
    value = " ".join(value[:100].split())
    try:
        return _from_number(value) or compact_time(value) or _from_iso(value) or _from_words(value, order)
    except (ValueError, ArithmeticError):
        raise FeedError("invalid_note", "timestamp: not a date that we can read; write it as 2026-01-05") from None


def _from_number(value: str) -> datetime | None:
    if re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", value):  # a spreadsheet's days, from 1927 to 2091
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(value.replace(",", ".")) * 86_400))
    if re.fullmatch(r"(?!19|20)\d{9,10}(\.\d+)?|\d{13}", value):  # Unix time, unless it reads as YYYYMMDDHH
        return datetime.fromtimestamp(float(value) / (1000 if float(value) > 1e11 else 1), UTC)
    return None


def _from_iso(value: str) -> datetime | None:
    try:
        return datetime.fromisoformat(f"{value}-01" if re.fullmatch(r"\d{4}-\d\d", value) else value)
    except ValueError:
        return None


def _from_words(value: str, order: DateOrder | None) -> datetime:
    value, zone = _NEEDLESS_PM.sub(r"\1", value), None
    if (zoned := _ZONED.fullmatch(value)) and ":" not in value[:3]:  # else the date follows the time
        value, zone = zoned["clock"] + (zoned["year"] or ""), zone_of(zoned["zone"])
    if numbers := _NUMERIC.search(value):
        value = value.replace(numbers[0], "/".join(numbers.group(1, 3, 4)))
    is_day_first = _is_day_first(numbers, order)
    moment, other = (
        parser.parse(value, _Spellings(), default=default, dayfirst=is_day_first, ignoretz=True)
        for default in _UNLIKE_DATES
    )
    # dateutil swaps the day and the month where the order that it is given can't be right.
    is_swapped = numbers and len(numbers[1]) < 4 and int(numbers[1]) != (moment.day if is_day_first else moment.month)
    if moment != other or is_swapped or _BARE_DIGITS.match(value):
        raise ValueError
    return moment.replace(tzinfo=zone)


def _is_day_first(numbers: re.Match[str] | None, order: DateOrder | None) -> bool:
    if not numbers or len(numbers[1]) == 4:
        return False
    if order:
        return order == "day-first"
    first, second = int(numbers[1]), int(numbers[3])
    if "." in numbers[2] or first > 12:  # nobody writes the month first with dots
        return True
    if second <= 12 and first != second:
        raise FeedError(
            "invalid_note",
            "timestamp: ambiguous, as the day or the month may come first; give --date-order day-first or "
            "month-first, or write it as 2026-01-05",
        )
    return False
