"""Times as staff type them and platforms write them. One without a zone is never guessed at."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta, timezone, tzinfo

from autograder.intake.names import shown

EXAMPLE = "2027-02-05 23:59 America/New_York"
_TIME = re.compile(
    r"(?P<date>.+?)(?:,? +(?:at +)?|T)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)? *(?P<half>[ap]m\b)? *(?P<zone>.*)",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", re.IGNORECASE)
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y")
# What spreadsheets make of a date. Which of the two depends on the country.
_DATES_WITH_SLASHES = ("%d/%m/%Y", "%m/%d/%Y")
_OFFSET = re.compile(r"(?:UTC|GMT)? ?(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?")


class NoZoneError(ValueError):
    """A time has no zone, and there is no default one."""


def read_time(text: str, default_zone: str = "") -> datetime:
    """Return the time, in its own zone or else in the default one. A ValueError says what is wrong."""
    parts = _TIME.fullmatch(" ".join(text.split()))
    local = _local_time(parts) if parts else None
    if not parts or not local:
        raise ValueError(f"'{shown(text)}' is not a date with a time of day, such as {EXAMPLE}")
    if not parts["zone"] and not default_zone:
        raise NoZoneError(
            f"'{shown(text)}' has no time zone; add one, as in {EXAMPLE}, or give --timezone America/New_York"
        )
    return local.replace(tzinfo=read_zone(parts["zone"] or default_zone))


def read_typed_time(text: str, default_zone: str) -> datetime:
    """Return a time that staff typed. Unlike `read_time`, this refuses one that the clocks skip or repeat."""
    time = read_time(text, default_zone)
    if time.utcoffset() != time.replace(fold=1).utcoffset():
        raise ValueError(f"the clocks change around '{shown(text)}'; give its offset, such as -05:00")
    return time


def read_zone(text: str) -> tzinfo:
    if text.upper() in ("Z", "UTC", "GMT"):
        return timezone.utc
    if parts := _OFFSET.fullmatch(text):
        offset = timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"] or 0))
        return timezone(offset if parts["sign"] == "+" else -offset)
    # An abbreviation such as CST means several zones, and people write EST in summer too.
    if "/" in text:
        from zoneinfo import ZoneInfo

        with contextlib.suppress(KeyError, ValueError, OSError):
            return ZoneInfo(text)
    raise ValueError(f"'{shown(text)}' names no one time zone; write it as America/New_York, -05:00 or UTC")


def with_fixed_offset(time: datetime) -> datetime:
    """Return the same moment. Within one named zone, Python would count by the wall clock."""
    return time.replace(tzinfo=timezone(time.utcoffset() or timedelta()))


def _local_time(parts: re.Match[str]) -> datetime | None:
    day = _day(_WEEKDAY.sub("", parts["date"]).replace(",", ""))
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if parts["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    # The years are far from the ends of the calendar, so that no extension can overflow.
    if not day or not 1970 <= day.year <= 3000 or hour > 23 or max(minute, second) > 59:
        return None
    microsecond = int((parts["fraction"] or "").ljust(6, "0")[:6])
    return day.replace(hour=hour, minute=minute, second=second, microsecond=microsecond)


def _day(text: str) -> datetime | None:
    readings = set(_readings(text, _DATES_WITH_SLASHES)) if "/" in text else set()
    if len(readings) > 1:
        either = " or ".join(f"{day:%Y-%m-%d}" for day in sorted(readings))
        raise ValueError(f"'{text}' could be {either}; write it so, or save the sheet as .xlsx")
    return readings.pop() if readings else next(_readings(text, _DATES), None)


def _readings(text: str, patterns: Iterable[str]) -> Iterator[datetime]:
    for pattern in patterns:
        with contextlib.suppress(ValueError):
            yield datetime.strptime(text, pattern)
