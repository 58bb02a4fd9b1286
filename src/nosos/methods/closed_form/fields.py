"""What the fields beside the text say of each disease, as likelihood ratios.

They multiply the odds that the text gives, so a missing field changes nothing.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import msgspec
import numpy as np

from nosos.methods.closed_form import schema
from nosos.methods.closed_form.packing import Tensors
from nosos.methods.closed_form.sums import Sums, places
from nosos.notes.fields import numbers_in
from nosos.runtime.arrays import Array

WEIGHT = 0.6  # under one, since the text often says the same
SMOOTHING = 6.0  # notes
MOST_BANDS = 16
MOST_CATEGORIES = 256
SEXES = ("", "female", "male")
ONE_SEX_CHANCE = 0.01
RULED_OUT = -30.0


class Scale(msgspec.Struct, array_like=True):
    """One field's categories, or the middles of the overlapping bands of one of its numbers."""

    field: str
    first_row: int
    categories: list[str]
    place: int  # of the number in the value, as 120/80 has two
    middles: list[float]

    def position(self, value: str) -> float:
        """Among the categories or bands, where a fraction lies between two bands. NaN if it has none."""
        if self.categories:
            return self.categories.index(value) if value in self.categories else np.nan
        numbers = numbers_in(value)[self.place :]
        return float(np.interp(numbers[0], self.middles, range(len(self.middles)))) if numbers else np.nan


@dataclass(frozen=True)
class FieldWeights(Tensors):
    SAVED_AS = schema.FIELDS

    layout: Array  # the scales, as JSON
    log_ratios: Array  # category or band by disease
    sexes: Array  # the only one in `SEXES` that can have each disease, and then each row of the code table

    @classmethod
    def of(cls, sums: Sums, sexes: Array) -> Self:
        """`sexes` are those that the code table gives."""
        from scipy import sparse

        cells, scales, blocks, sexes = sums.fields.cells(), [], [np.empty((0, len(sums.notes)))], sexes.copy()
        counts = sparse.csr_array(
            (cells.counts, (cells.rows, cells.columns)), (len(sums.values), len(sums.notes) + 1)
        )
        by_field, totals = defaultdict(list), counts[:, [0]].toarray().ravel()
        for row, (field, _) in enumerate(sums.values):
            by_field[field].append(row)
        for field, rows in by_field.items():
            values = [sums.values[row][1] for row in rows]
            for scale in _scales(field, values, totals[rows]):
                scale.first_row = sum(map(len, blocks))
                own = _memberships(scale, values) @ counts[rows]
                scales.append(scale)
                blocks.append(WEIGHT * _log_ratios(own[:, 1:], own[:, :1], several=bool(sums.together)))
        by_sex = [
            counts[[row for row, value in enumerate(sums.values) if value == ("sex", sex)]].sum(axis=0)
            for sex in SEXES[1:]
        ]
        sexes[: len(sums.notes)] = _only_sex(np.array(by_sex), sexes[: len(sums.notes)])
        layout = np.frombuffer(msgspec.json.encode(scales), np.uint8)
        return cls(layout, np.concatenate(blocks, dtype=np.float32), sexes)

    @cached_property
    def _scales(self) -> list[Scale]:
        return msgspec.json.decode(self.layout.tobytes(), type=list[Scale])

    def log_odds(self, fields: Mapping[str, Sequence[str]], columns: Array) -> dict[str, Array]:
        """What each field adds for these columns, which are a row for each note, or one row for all."""
        found: dict[str, Array] = {}
        learned = (columns >= 0) & (columns < self.log_ratios.shape[1])
        for scale in self._scales:
            if values := fields.get(scale.field):
                distinct = list(set(values))
                positions = np.array([*map(scale.position, distinct)], float)[places(values, distinct), None]
                rows, known = scale.first_row + np.nan_to_num(positions), ~np.isnan(positions)
                low, high = (
                    self.log_ratios[near(rows).astype(int), columns * learned] for near in (np.floor, np.ceil)
                )
                found[scale.field] = (
                    found.get(scale.field, 0) + (low + rows % 1 * (high - low)) * known * learned
                )
        if values := fields.get("sex"):
            own, only = (
                np.array([SEXES.index(v) if v in SEXES else 0 for v in values])[:, None],
                self.sexes[columns],
            )
            found["sex"] = np.where((own > 0) & (only > 0) & (own != only), RULED_OUT, found.get("sex", 0))
        return found


def rounded(values: Sequence[str]) -> list[str]:
    """Numbers to four significant digits, so that measurements do not each become a value of their own."""

    def short(value: str) -> str:
        digits = (np.format_float_positional(n, 4, fractional=False, trim="-") for n in numbers_in(value))
        return "/".join(digits) if "." in value and numbers_in(value) else value

    return list(map({value: short(value) for value in set(values)}.__getitem__, values))


def _scales(field: str, values: list[str], notes: Array) -> Iterator[Scale]:
    """A value that only one note had is no category, so that an export cannot show it."""
    numbers = list(map(numbers_in, values))
    for place in range(max(map(len, numbers))):
        pairs = sorted((own[place], count) for own, count in zip(numbers, notes, strict=True) if own[place:])
        points, counts = np.array(pairs).T
        if len(points) > MOST_BANDS:
            bands = int(min(MOST_BANDS, np.sqrt(counts.sum()) / 2))
            points = points[
                np.searchsorted(np.cumsum(counts), counts.sum() * (np.arange(bands) + 0.5) / bands)
            ]
        else:
            points = points[counts > 1] if (counts > 1).sum() > 1 else np.quantile(points, [0.25, 0.75])
        yield Scale(field, 0, [], place, np.unique(points).tolist())
    commonest = [row for row in np.argsort(-notes, kind="stable") if notes[row] > 1 and not numbers[row]]
    if commonest:
        yield Scale(field, 0, [values[row] for row in commonest[:MOST_CATEGORIES]], 0, [])


def _memberships(scale: Scale, values: list[str]) -> Array:
    """Category or band by value. A number is shared between the two bands on either side of it."""
    positions, rows = (
        np.array([*map(scale.position, values)]),
        np.arange(len(scale.categories or scale.middles)),
    )
    shares: Array = np.nan_to_num(np.maximum(1 - np.abs(rows[:, None] - positions), 0))
    return shares


def _log_ratios(counts: Array, totals: Array, several: bool) -> Array:
    """How much likelier each row is with each disease than without it; with one diagnosis, than overall."""
    overall = (totals + 1e-6) / (totals + 1e-6).sum()

    def log_shares(own: Array) -> Array:
        logs: Array = np.log((own + SMOOTHING * overall) / (own.sum(axis=0) + SMOOTHING))
        return logs

    ratios: Array = log_shares(counts) - log_shares(np.maximum(totals - counts, 0) if several else totals)
    return ratios


def _only_sex(counts: Array, stated: Array) -> Array:
    """From the notes of each sex, in all and by disease. The table's word stands unless the notes deny it."""
    own, others = counts[:, 1:], counts[:, :1] - counts[:, 1:]
    chance = ((others + 1) / (others.sum(axis=0) + 2)) ** own
    shown = (chance < ONE_SEX_CHANCE) & (own[::-1] == 0)
    denied = own[2 - np.maximum(stated, 1), np.arange(len(stated))] > own.sum(axis=0) / 4
    return np.where((stated > 0) & ~denied, stated, shown[0] + 2 * shown[1])
