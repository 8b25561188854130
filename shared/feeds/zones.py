"""Reads the time zone at the end of a written date, whether an offset or a name."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

# Names that several zones share, such as IST and BST, are left out. The American ones mean what RFC 5322 says.
_NAMES = {
    -10: ("hst",),
    -9: ("akst",),
    -8: ("pst", "akdt"),
    -7: ("mst", "pdt"),
    -6: ("cst", "mdt"),
    -5: ("est", "cdt"),
    -4: ("edt",),
    0: ("z", "ut", "utc", "gmt", "wet", "coordinated universal time", "greenwich mean time"),
    1: ("cet", "west"),
    2: ("cest", "eet", "sast"),
    3: ("eest",),
    8: ("awst", "hkt", "sgt"),
    9: ("jst", "kst"),
    10: ("aest",),
    11: ("aedt",),
    12: ("nzst",),
    13: ("nzdt",),
}
_HOURS = {name: hours for hours, names in _NAMES.items() for name in names}
_REGIONS = {
    **dict.fromkeys(("et", "eastern"), "America/New_York"),
    **dict.fromkeys(("ct", "central"), "America/Chicago"),
    **dict.fromkeys(("mt", "mountain"), "America/Denver"),
    **dict.fromkeys(("pt", "pacific"), "America/Los_Angeles"),
}
_SPELT_OUT = re.compile(r"(eastern|central|mountain|pacific) (standard|daylight) time")
_OFFSET = re.compile(r"([+-])(\d\d?):?(\d\d)?")


def zone_of(written: str) -> tzinfo | None:
    """Return the zone of `-0500`, `GMT+2`, `EST` or `Europe/Paris`, or None for a name that doesn't settle it."""
    name = written.strip(" ,()[]").lower()
    if spelt := _SPELT_OUT.fullmatch(name):
        name = f"{spelt[1][0]}{spelt[2][0]}t"
    if name in _HOURS:
        return timezone(timedelta(hours=_HOURS[name]))
    region = _REGIONS.get(name.removesuffix(" time"), name).lower()
    if "/" in region and (key := _keys().get(region)):
        return ZoneInfo(key)
    if offset := _OFFSET.search(name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span)
    return None


@cache
def _keys() -> dict[str, str]:
    """Return this machine's zones by their names in lower case. It may have none."""
    return {key.lower(): key for key in available_timezones()}
