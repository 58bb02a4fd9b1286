"""What a model made of a block of records, as arrays.

A disease is known here by its column: its place among the learned diseases or, for a code that no learned
note has, their number plus its row in the code table. The column -1 is no disease.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nosos.methods.protocol import Prediction
from nosos.model.inference.abstention import NOTHING_TO_GO_ON
from nosos.notes import Records
from nosos.notes.sections import LeftOut
from nosos.runtime.arrays import Array


class Listing(NamedTuple):
    """Diseases of many notes, the likeliest first. Note `i` owns `bounds[i]` up to `bounds[i + 1]`."""

    bounds: Array
    columns: Array
    probabilities: Array
    selected: Array | None


@dataclass(frozen=True, repr=False)
class Assessment:
    records: Records
    read: Records  # the same, with spaces for what was left out
    left_out: Mapping[int, Sequence[LeftOut]]  # by row
    prediction: Prediction
    doubts: Array
    novelty: Array

    @property
    def probabilities(self) -> Array:
        """Note by learned disease."""
        return self.prediction.probabilities

    @property
    def sections_left_out(self) -> int:
        return sum(map(len, self.left_out.values()))

    @cached_property
    def answered(self) -> Array:
        return ~np.isin(self.doubts, NOTHING_TO_GO_ON)

    @cached_property
    def candidates(self) -> Array:
        """The probabilities of the learned diseases, and then of each note's own few unlearned codes."""
        if (unlearned := self.prediction.unlearned) is None:
            return self.probabilities
        return np.hstack([self.probabilities, np.where(unlearned.rows < 0, -1, unlearned.probabilities)])

    @cached_property
    def selected(self) -> Array | None:
        """Which candidates make up each answer, for a model of several diagnoses a record."""
        selected, unlearned = self.prediction.selected, self.prediction.unlearned
        if selected is None:
            return None
        if unlearned is not None:
            chosen = (unlearned.rows >= 0) & (False if unlearned.selected is None else unlearned.selected)
            selected = np.hstack([selected, chosen])
        answered: Array = selected & self.answered[:, None]
        return answered

    def ranking(self, top: int) -> tuple[Array, Array]:
        """Each note's likeliest columns, and their probabilities as they are reported."""
        places, rows = _highest(self.candidates, top), np.arange(len(self.records))[:, None]
        return self._columns(rows, places), self._reported(rows, places)

    def leading(self, top: int) -> Array:
        """Which candidates an answer always lists: the likeliest few, and all that are selected."""
        members = np.zeros(self.candidates.shape, bool) if self.selected is None else self.selected.copy()
        np.put_along_axis(members, _highest(self.candidates, top), self.answered[:, None], axis=1)
        return members

    def suggestions(self, top: int) -> Listing:
        """The listing of `leading`."""
        if self.selected is not None or self.prediction.unlearned is not None:
            return self.listing(self.leading(top))
        columns, probabilities = (part[self.answered] for part in self.ranking(top))  # in order already
        bounds = np.append(0, np.cumsum(self.answered * columns.shape[1]))
        return Listing(bounds, columns.ravel(), probabilities.ravel(), None)

    def listing(self, members: Array) -> Listing:
        """The candidates that `members` marks."""
        rows, places = np.divmod(np.flatnonzero(members), members.shape[1])
        shares = self.candidates[rows, places]
        order = np.lexsort((-shares, rows))
        order = order[shares[order] >= 0]
        rows, places = rows[order], places[order]
        return Listing(
            np.searchsorted(rows, np.arange(len(members) + 1)),
            self._columns(rows, places),
            self._reported(rows, places),
            None if self.selected is None else self.selected[rows, places],
        )

    def places(self, rows: Array, columns: Array) -> Array:
        """Where each of these notes has that column among its candidates, or -1."""
        learned = self.probabilities.shape[1]
        places = np.where(columns < learned, columns, -1)
        if (unlearned := self.prediction.unlearned) is not None:
            listed = unlearned.rows[rows]
            pairs, offsets = np.nonzero((listed == (columns - learned)[:, None]) & (listed >= 0))
            places[pairs] = learned + offsets
        return places

    def _columns(self, rows: Array, places: Array) -> Array:
        unlearned, learned = self.prediction.unlearned, self.probabilities.shape[1]
        if unlearned is None or not unlearned.rows.size:
            return places
        table_rows = unlearned.rows[rows, np.maximum(places - learned, 0)]
        return np.where(places < learned, places, np.where(table_rows < 0, -1, learned + table_rows))

    def _reported(self, rows: Array, places: Array) -> Array:
        shares: Array = self.candidates[rows, places].clip(0).astype(float).round(6)
        # With one disease known, the note either has it or not, and the model cannot tell.
        return shares if self.candidates.shape[1] > 1 else shares / 2


def _highest(values: Array, count: int) -> Array:
    """The places of each row's highest values, the highest first."""
    count = min(count, values.shape[1])
    if count > 8:
        places = np.sort(np.argpartition(-values, count - 1, axis=1)[:, :count], axis=1)
        order = np.argsort(-np.take_along_axis(values, places, axis=1), axis=1, kind="stable")
        return np.take_along_axis(places, order, axis=1)
    rest, rows = values.copy(), np.arange(len(values))  # a few passes beat a sort
    places = np.empty((len(values), count), np.intp)
    for place in places.T:
        place[:] = rest.argmax(axis=1)
        rest[rows, place] = -2
    return places
