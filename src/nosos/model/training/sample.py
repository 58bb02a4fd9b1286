"""A bounded random sample of a stage, drawn as its batches pass."""

import numpy as np
from xxhash import xxh3_64_intdigest

from nosos.notes import Records
from nosos.runtime.arrays import Array

MOST_NOTES, MOST_CHARACTERS = 1000, 1_500_000


class Sample:
    """Keeps the records with the lowest random keys, in that order. A patient's records share one key."""

    def __init__(self) -> None:
        self.records = Records([], [])
        self.notes = 0  # in the whole stage
        self._keys: Array = np.empty(0, np.uint64)

    def add(self, records: Records) -> None:
        if not len(records):
            return
        random = np.random.default_rng([self.notes, _digest(records.texts[0])])
        keys = random.integers(0, 1 << 64, len(records), np.uint64)
        if records.patients:
            named = [row for row, patient in enumerate(records.patients) if patient]
            keys[named] = np.array([_digest(records.patients[row]) for row in named], np.uint64)
        rows = np.argpartition(keys, min(MOST_NOTES, len(keys) - 1))[:MOST_NOTES]
        if len(self._keys) == MOST_NOTES:
            rows = rows[keys[rows] <= self._keys[-1]]
        self._take(records.take(np.sort(rows).tolist()), keys[np.sort(rows)], len(records))

    def __add__(self, other: "Sample") -> "Sample":
        both = Sample()
        for part in (self, other):
            both._take(part.records, part._keys, part.notes)
        return both

    def _take(self, records: Records, keys: Array, notes: int) -> None:
        records, keys = Records.concatenate([self.records, records]), np.append(self._keys, keys)
        order = np.argsort(keys, kind="stable")[:MOST_NOTES]
        lengths = np.array([len(records.texts[row]) for row in order.tolist()], np.int64)
        order = order[np.cumsum(lengths) <= MOST_CHARACTERS]
        self.records, self._keys = records.take(order.tolist()), keys[order]
        self.notes += notes


def _digest(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="replace"))
