"""From a column to groups of notes: each sex, age band, site or month."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from nosos.notes import Records
from nosos.notes.column_names import SITE, plain
from nosos.notes.fields import field_name, field_value, numbers_in
from nosos.notes.given import as_sources
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

UNKNOWN = "unknown"
_AGE_CUTS = (5, 18, 40, 65, 80)
_PERIODS = {"year": len("2024"), "month": len("2024-03"), "date": len("2024-03")}
_MOST_NUMBERS = 30  # more distinct numbers than this are measurements, not categories
_MOST_GROUPS, _LONGEST_VALUE = 1000, 80


def as_names(by: str | Iterable[str]) -> list[str]:
    return [by] if isinstance(by, str) else list(dict.fromkeys(by))


def columns_to_read(names: Sequence[str], notes: Any, labels: Any) -> list[str]:
    """The columns to group by. Months and years come from the dates, unless a column has them."""
    columns = []
    for name in names:
        if _kind(name) in _PERIODS:
            try:
                as_sources(notes, labels, extra=[name])
            except NososError:
                continue
        columns.append(name)
    return columns


def column_of(records: Records, name: str) -> list[str]:
    """Each record's value. Nothing that tells of single records passes, since groups are named in reports."""
    kind, column = _kind(name), records.column(name)
    if kind in _PERIODS and records.dates and (column is None or kind == "date"):
        return [date[: _PERIODS[kind]] for date in records.dates]
    if column is None:
        needed = "dates" if kind in _PERIODS else "such column"
        raise NososError(f"The notes cannot be grouped by {name!r}: they have no {needed}.")
    private = records.texts, records.patients, None if records.numbered else records.ids
    if any(column) and (column in private or max(map(len, column)) > _LONGEST_VALUE):
        raise _too_fine(name)
    return column


def grouped(name: str, values: Sequence[str]) -> tuple[list[str], Array]:
    """The groups in their natural order, and each note's place among them. `M` and `male` are one group."""
    written = Counter(values)
    canonical = {value: field_value(name, value) for value in written}
    counts = Counter[str]()
    for value, notes in written.items():
        counts[canonical[value]] += notes
    labels = {canonical[value]: value.strip() for value, _ in reversed(written.most_common())}
    labels |= bands(name, counts) | {"": UNKNOWN}
    order = sorted(counts, key=lambda value: (not value, not numbers_in(value), numbers_in(value), value))
    places = {label: place for place, label in enumerate(dict.fromkeys(map(labels.__getitem__, order)))}
    nearly_unique = len(places) > max(_MOST_NUMBERS, len(values) / 2) and _kind(name) not in (
        *_PERIODS,
        "site",
    )
    if nearly_unique or len(places) > _MOST_GROUPS:
        raise _too_fine(name)
    place_of = {value: places[labels[canonical[value]]] for value in written}
    return list(places), np.fromiter(map(place_of.__getitem__, values), np.intp, len(values))


def bands(name: str, counts: Mapping[str, int], most_numbers: int = _MOST_NUMBERS) -> dict[str, str]:
    """The band of each canonical value that is an age or a measurement. Measurements are cut into fifths."""
    numbers = {value: found[0] for value in counts if (found := numbers_in(value))}
    if _kind(name) == "age":
        cuts: list[float] = [*_AGE_CUTS]
        names = [f"{low}-{high - 1}" for low, high in pairwise((0, *_AGE_CUTS))] + [f"{cuts[-1]}+"]
    elif len(numbers) > most_numbers and _kind(name) not in (*_PERIODS, "site"):
        weights, fifths = [counts[value] for value in numbers], np.arange(1, 5) / 5
        quantiles = np.quantile([*numbers.values()], fifths, method="inverted_cdf", weights=weights)
        cuts = np.unique(quantiles).tolist()
        middle = [f"{low:g} to under {high:g}" for low, high in pairwise(cuts)]
        names = [f"under {cuts[0]:g}", *middle, f"{cuts[-1]:g} or more"]
    else:
        return {}
    return {value: names[bisect_right(cuts, number)] for value, number in numbers.items()}


def _kind(name: str) -> str:
    return "site" if any(plain(name) in usual for usual in SITE) else field_name(name)


def _too_fine(name: str) -> NososError:
    return NososError(
        f"Grouping by {name!r} would name single notes or patients. Choose a column such as sex or site."
    )
