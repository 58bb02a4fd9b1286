"""A source's labelled records, as methods and metrics take them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from nosos.model.labels import Labels
from nosos.notes import Records
from nosos.notes.given import Batches
from nosos.runtime.errors import NososError

NO_TEXT, NO_LABEL, ALREADY_LEARNED = "no text", "no diagnosis", "already learned"
_LONGEST_USUAL_LABEL = 250


class Dataset:
    """Yields the records that have both a text and a diagnosis, with each disease under its key.

    `left_out` and `spellings` are complete after a pass.
    """

    def __init__(self, source: Batches, labels: Labels) -> None:
        self.source, self._labels = source, labels
        self.left_out: Counter[str] = Counter()
        self.spellings: dict[str, str] = {}

    def __iter__(self) -> Iterator[Records]:
        left_out, keys_of = Counter[str](), cache(self._keys)
        for records in self.source:
            if records.diagnoses is None:
                raise NososError(f"Give the notes with their labels: {self.source.name} has none.")
            _check_not_notes(self.source.name, set(records.principal), records.texts)
            keys = list(map(keys_of, records.diagnoses))
            records = only(replace(records, diagnoses=keys), map(str.strip, records.texts), left_out, NO_TEXT)
            yield only(records, records.diagnoses or (), left_out, NO_LABEL)
        self.left_out = left_out + self.source.left_out

    def _keys(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        keys = {key: label.strip() for label in labels if (key := self._labels.key(label))}
        for key, label in keys.items():
            self.spellings.setdefault(key, label)
        return tuple(keys)


def only(records: Records, wanted: Iterable[object], left_out: Counter[str], reason: str) -> Records:
    """The wanted records. The others are counted under this reason."""
    if all(kept := list(map(bool, wanted))):
        return records
    left_out[reason] += kept.count(False)
    return records.where(kept)


def _check_not_notes(name: str, labels: Collection[str], texts: list[str]) -> None:
    """Labels are saved and printed as they are, so notes must never pass for them."""
    typical = np.median([*map(len, labels)] or [0])
    swapped = len(labels) > max(4, len(texts) / 2) and typical > np.median([*map(len, texts)])
    if typical > _LONGEST_USUAL_LABEL or (swapped and len(labels) > 2 * len(set(texts))):
        raise NososError(
            f"The diagnoses of {name} look like notes. Check which column is the text and which the label."
        )
