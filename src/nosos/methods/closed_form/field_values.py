"""A field's values as the sums count them, and as the categories or bands that are weighed."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from nosos.notes.fields import numbers_in
from nosos.runtime.arrays import Array

MOST_BANDS = 16
MOST_CATEGORIES = 256


def key_of(value: str) -> str:
    """A number to four significant digits. A category's is a digest, so that its name can be left out."""
    if not (numbers := numbers_in(value)):
        return value and f"#{xxh3_64_hexdigest(value.encode(errors='replace'))}"
    digits = (np.format_float_positional(number, 4, fractional=False, trim="-") for number in numbers)
    return "/".join(digits) if "." in value else value


class Scale(msgspec.Struct, array_like=True):
    """One field's categories, or the middles of the overlapping bands of one of its numbers."""

    field: str
    categories: list[str]  # their keys
    place: int  # of the number in the value, as 120/80 has two
    middles: list[float]

    @property
    def size(self) -> int:
        return len(self.categories or self.middles)

    def memberships(self, keys: Sequence[str]) -> Array:
        """Key by category or band. A number is shared between the two bands on either side of it."""
        if self.categories:
            places = {key: place for place, key in enumerate(self.categories)}
            positions = np.array([places.get(key, np.nan) for key in keys])
        else:
            numbers = [(*numbers_in(key), np.nan, np.nan)[self.place] for key in keys]
            positions = np.where(
                np.isnan(numbers), np.nan, np.interp(numbers, self.middles, range(self.size))
            )
        shares: Array = np.nan_to_num(np.maximum(1 - np.abs(positions[:, None] - np.arange(self.size)), 0))
        return shares


def scales_of(field: str, keys: Sequence[str], notes: Array) -> Iterator[Scale]:
    """Bands hold about as many notes each, whatever the unit. A value of only one note is no category."""
    numbers = list(map(numbers_in, keys))
    for place in range(max(map(len, numbers))):
        pairs = sorted((own[place], count) for own, count in zip(numbers, notes, strict=True) if own[place:])
        points, counts = np.array(pairs).T
        if len(points) > MOST_BANDS:
            bands = int(min(MOST_BANDS, np.sqrt(counts.sum()) / 2))
            middles = counts.sum() * (np.arange(bands) + 0.5) / bands
            points = points[np.searchsorted(np.cumsum(counts), middles)]
        elif counts.sum() < 4 * len(points):
            points = np.quantile(points, [0.25, 0.75])
        yield Scale(field, [], place, np.unique(points).tolist())
    commonest = [row for row in np.argsort(-notes, kind="stable") if notes[row] > 1 and not numbers[row]]
    if commonest:
        yield Scale(field, [keys[row] for row in commonest[:MOST_CATEGORIES]], 0, [])
