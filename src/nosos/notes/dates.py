"""Dates as people save them, read as 2024-03-15. The time of day is dropped."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from nosos.notes.fields import is_missing
from nosos.notes.options import DATE_ORDERS, flag
from nosos.runtime.errors import NososError

_ISO = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_TIME = re.compile(r"(?:(?<=\d)T|[ ,:_]+(?:at )?|(?<=日))(?:[上下]午 ?)?\d\d?[:时時点點].*", re.DOTALL)
_YEAR_FIRST = re.compile(r"(\d{4})(?: ?[-/.年 ] ?(\d\d?)(?: ?[-/.月 ] ?(\d\d?) ?[日号號.]?| ?月)?|年)?")
_COMPACT = re.compile(r"((?:19|2[012])\d\d)([01]\d)([0-3]\d)(?:T?\d{4,6}(?:[-+.Z].*)?|\.0)?")
_YEAR_UNCLEAR = re.compile(r"(\d\d?) ?[-/. ] ?(\d\d?) ?[-/. ] ?(\d\d|\d{4})")
_EXCEL_SERIAL = re.compile(r"([1-7]\d{4})(?:[.,]\d+)?")
_UNIX_TIME = re.compile(
    r"(\d{9,10})(?:\d{3})?(?:\.\d+)?"
)  # in seconds, or milliseconds as pandas writes JSON
_EXCEL_EPOCH = date(1899, 12, 30)


def without_times(cells: list[str]) -> list[str]:
    """Few values are left distinct, which makes the rest of the work quick."""
    days = [text[:10] for text in cells]
    if all(not day or _ISO.fullmatch(day) for day in set(days)):
        return days
    return [_TIME.sub("", text) if len(text) < 80 else "long" for text in cells]


def needs_order(day: str) -> bool:
    """Whether the date is three numbers that do not start with a full year."""
    return not _ISO.fullmatch(day) and bool(_YEAR_UNCLEAR.fullmatch(_tidy(day)))


def date_order(days: Iterable[str]) -> str:
    """The order of day, month and year that fits every date of a column. Raises if none does, or several."""
    unclear = [day for day in days if needs_order(day) and any(read_day(day, order) for order in DATE_ORDERS)]
    readings = {order: [read_day(day, order) for day in unclear] for order in DATE_ORDERS}
    fitting = [order for order, read in readings.items() if all(read)]
    # 13/01/24 could be 24 January 2013. It is taken so only if the first number varies as little as a year.
    firsts, lasts = ({re.findall(r"\d+", day)[place] for day in unclear} for place in (0, -1))
    if fitting[1:] and "ymd" in fitting and len(firsts) >= len(lasts):
        fitting.remove("ymd")
    if not fitting:
        raise NososError("some dates have the day first and some the month. Save them all as 2024-03-15")
    if any(readings[order] != readings[fitting[0]] for order in fitting):
        raise NososError(
            f"the dates are ambiguous, since the day or the {'year' if 'ymd' in fitting else 'month'} could "
            f"come first. Give {flag('date_order', fitting[0])} or {' or '.join(fitting[1:])}"
        )
    return fitting[0]


def as_date(text: str) -> str:
    """One date by itself, or "" if it is missing."""
    [day] = without_times([text.strip()])
    try:
        read = read_day(day, date_order([day]))
    except NososError:
        read = None
    if read is None:
        raise NososError("A date cannot be read, or its day and month are ambiguous. Write it as 2024-03-15.")
    return read


@lru_cache(1 << 15)
def read_day(day: str, order: str | None) -> str | None:
    """ "" for a missing date, and None for one that cannot be read. A year or a month gives its first day."""
    try:
        return (date.fromisoformat(day) if _ISO.fullmatch(day) else _parsed(_tidy(day), order)).isoformat()
    except (ValueError, OverflowError):
        return "" if is_missing(day) or not day.strip("0-/ ") else None


def _tidy(day: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", day).split()).strip("'=\"")


def _parsed(day: str, order: str | None) -> date:
    if found := _YEAR_FIRST.fullmatch(day) or _COMPACT.fullmatch(day):
        return date(*(int(part or 1) for part in found.groups()))
    if (found := _YEAR_UNCLEAR.fullmatch(day)) and order:
        parts = dict(zip(order, map(int, found.groups()), strict=True))
        return date(_full_year(parts["y"]), parts["m"], parts["d"])
    if found := _EXCEL_SERIAL.fullmatch(day):
        return _EXCEL_EPOCH + timedelta(int(found[1]))
    if found := _UNIX_TIME.fullmatch(day):
        return datetime.fromtimestamp(int(found[1]), UTC).date()
    if re.search("[A-Za-z]{3}", day):
        return _with_month_name(day)
    raise ValueError


def _with_month_name(day: str) -> date:
    from dateutil.parser import parse  # type: ignore[import-untyped, unused-ignore]

    # The library fills what is missing from the default, so two defaults show a missing year or month.
    one, other = (parse(day, default=datetime(2000 + n, n, 1), dayfirst=True, ignoretz=True) for n in (1, 2))
    if one != other:
        raise ValueError
    # The library's own century for two digits depends on today's date.
    return date(one.year if str(one.year) in day else _full_year(one.year % 100), one.month, one.day)


def _full_year(year: int) -> int:
    return year + (0 if year > 99 else 2000 if year < 69 else 1900)  # as POSIX does
