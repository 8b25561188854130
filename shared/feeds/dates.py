"""Dates as people and spreadsheets spell them."""

import calendar
import re
from datetime import UTC, datetime, timedelta, timezone
from typing import Literal

from notesieve.shared.feeds.outcomes import FeedError

DateOrder = Literal["day-first", "month-first"]

_COMPACT = re.compile(
    r"(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?(?:\.(\d{1,6})\d*)?(Z|[+-]\d\d(?::?\d\d)?)?", re.ASCII
)
_TIME = re.compile(
    r"(?:T|,? +(?:at )?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,6})\d*)?)? *(?:([ap])\.?m\.?)?"
    r" *(Z|UTC|GMT)? *([+-]\d\d(?::?\d\d)?)?$",
    re.ASCII | re.IGNORECASE,
)
_WORD = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d]+)")
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = tuple(day[:3].lower() for day in calendar.day_name)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


def compact_time(value: str) -> datetime | None:
    """HL7's YYYY[MM[DD[HH[MM[SS[.S]]]]]][+ZZZZ], or None if it isn't that."""
    if not (match := _COMPACT.fullmatch(value.strip())):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
    try:
        return datetime(year, month or 1, day or 1, hour, minute, second, _microseconds(match[7]), _zone(match[8]))
    except ValueError:
        return None


def feed_time(value: str) -> datetime | None:
    """A time in a feed, where a bad one is not worth the note."""
    try:
        return parse_time(value, None) if value else None
    except FeedError:
        return None


def parse_time(value: str, order: DateOrder | None) -> datetime:
    value = " ".join(value[:100].split())
    try:
        return _from_number(value) or compact_time(value) or _from_iso(value) or _from_words(value, order)
    except (ValueError, OverflowError):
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
    if not (time := _TIME.search(value)):
        return datetime(*_date(value, order))
    hour, minute, second = (int(part or 0) for part in time.groups()[:3])
    if time[5]:
        hour = hour % 12 + (12 if time[5].lower() == "p" else 0)
    zone = _zone(time[7] or ("Z" if time[6] else None))
    return datetime(*_date(value[: time.start()], order), hour, minute, second, _microseconds(time[4]), zone)


def _date(value: str, order: DateOrder | None) -> tuple[int, int, int]:
    parts = _WORD.findall(value.lower())
    numbers = [number for number, _ in parts if number]
    if words := [word for _, word in parts if word and word != "of" and not word.startswith(_WEEKDAYS)]:
        (word,) = words
        (month,) = (number for number, name in enumerate(_MONTHS, 1) if name.startswith(word))
        day, year = reversed(numbers) if numbers and len(numbers[0]) == 4 else numbers
        return _year(year), month, int(day)
    first, second, third = numbers
    if len(first) == 4:
        return int(first), int(second), int(third)
    if order is None:
        if "." in value or int(first) > 12:  # nobody writes the month first with dots
            order = "day-first"
        elif int(second) <= 12 and int(first) != int(second):
            raise FeedError(
                "invalid_note",
                "timestamp: ambiguous, as the day or the month may come first; give --date-order day-first or "
                "month-first, or write it as 2026-01-05",
            )
    day, month_number = (first, second) if order == "day-first" else (second, first)
    return _year(third), int(month_number), int(day)


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else datetime.strptime(digits, "%y").year


def _microseconds(fraction: str | None) -> int:
    return int((fraction or "").ljust(6, "0"))


def _zone(offset: str | None) -> timezone | None:
    if offset is None or offset == "Z":
        return UTC if offset else None
    digits = offset[1:].replace(":", "")
    span = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    return timezone(-span if offset[0] == "-" else span)
