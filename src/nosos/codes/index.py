"""From the spellings of codes and names to rows: sorted hashes, searched just as they are saved."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from nosos.codes.hierarchy import Entry, stem
from nosos.notes.labels import disease_key, folded_label
from nosos.runtime.arrays import Array

_ROW_MASK = (1 << 20) - 1  # an item is a spelling's hash, with the row in these lowest bits


def build_index(entries: Sequence[Entry], depths: Sequence[int]) -> tuple[Array, Array]:
    """The index, and the row that each entry's name means: the deepest of that name, or -1 for no name."""
    rows: dict[str, int] = {}
    for row, entry in enumerate(entries):
        if rows.setdefault(disease_key(entry.code), row) != row:
            rows[key_with_name(entry)] = row
    for row, entry in enumerate(entries):
        rows.setdefault(bare_key(entry.code), row)
    rows[""] = -1
    namesakes = np.empty(len(entries), np.intp)
    for row in sorted(range(len(entries)), key=lambda row: -depths[row]):
        namesakes[row] = rows.setdefault(folded_label(entries[row].name), row)
    items = [_hashed(spelling) | row for spelling, row in rows.items() if spelling]
    return np.sort(np.array(items, np.uint64)), namesakes


def look_up(index: Array, spelling: str) -> int | None:
    wanted = _hashed(spelling)
    place = index.searchsorted(np.uint64(wanted))
    item = int(index[place]) if place < len(index) else ~wanted
    return item & _ROW_MASK if item & ~_ROW_MASK == wanted else None


def bare_key(code: str) -> str:
    """The key of a code without its system, its dot or a dagger's second code."""
    return disease_key(stem(code).replace(".", ""))


def key_with_name(entry: Entry) -> str:
    """The key of an entry whose code an earlier one has too."""
    return f"{disease_key(entry.code)} = {folded_label(entry.name)}"


def _hashed(spelling: str) -> int:
    return xxh3_64_intdigest(spelling.encode(errors="replace")) & ~_ROW_MASK
