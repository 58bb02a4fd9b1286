"""The row of each symbol in an embedding table. It grows with each stage, and holds hashes, not words."""

from collections.abc import Iterable, Mapping

import numpy as np
from xxhash import xxh3_64_intdigest

from nosos.methods.lifelong import schema
from nosos.runtime.arrays import Array, State

PADDING, UNKNOWN, FIRST_SYMBOL = range(3)


def _digest(name: str) -> int:
    return xxh3_64_intdigest(name.encode("utf-8", "surrogatepass"))


class Vocabulary:
    def __init__(self, state: State | None = None) -> None:
        digests, notes = [state.tensors[name].tolist() for name in schema.VOCABULARY] if state else ([], [])
        self._rows = {digest: row for row, digest in enumerate(digests, FIRST_SYMBOL)}
        self._notes: list[int] = notes

    def __len__(self) -> int:
        return FIRST_SYMBOL + len(self._rows)

    def add(self, document_frequency: Mapping[str, int]) -> list[str]:
        """Count the notes that have each name. Returns, in order, the names that got a new row."""
        added = []
        for name, notes in document_frequency.items():
            row = self._rows.setdefault(_digest(name), len(self))
            if row - FIRST_SYMBOL == len(self._notes):
                self._notes.append(0)
                added.append(name)
            self._notes[row - FIRST_SYMBOL] += notes
        return added

    def frequencies(self) -> Array:
        """For each row, how many notes have had its symbol."""
        return np.array([0] * FIRST_SYMBOL + self._notes)

    def rows(self, names: Iterable[str]) -> Array:
        return np.array([self._rows.get(_digest(name), UNKNOWN) for name in names], np.int64)

    def state(self, min_notes: int) -> tuple[State, Array]:
        """The symbols that at least `min_notes` notes had, and a mask of their rows in the table."""
        digests, notes = np.array(list(self._rows), np.uint64), np.array(self._notes, np.int64)
        kept = notes >= min_notes
        tensors = dict(zip(schema.VOCABULARY, (digests[kept], notes[kept]), strict=True))
        return State({}, tensors), np.pad(kept, (FIRST_SYMBOL, 0), constant_values=True)
