"""Which of a note's diagnoses make up its answer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nosos.methods.protocol import Prediction
from nosos.runtime.arrays import Array

if TYPE_CHECKING:
    from nosos.codes import CodeTable

# The threshold that maximises F1 is half of that F1, which is seldom far from 0.64.
SELECTED = 0.32
LEAST_FIRST = 0.1


def threshold(probabilities: Array) -> Array:
    """For each note. A record has some diagnosis, so less is asked of the likeliest."""
    least: Array = np.clip(probabilities.max(axis=1, keepdims=True), LEAST_FIRST, SELECTED)
    return least


def unselect_relatives(prediction: Prediction, diseases: Sequence[str], table: "CodeTable") -> None:
    """Of a code and its ancestor, only the likelier stays. Two learned ones both stay."""
    learned, codes = prediction.selected, prediction.unlearned
    if learned is None or codes is None or codes.selected is None:
        return
    for note in np.flatnonzero(codes.selected.any(axis=1)).tolist():
        chosen = [
            (prediction.probabilities[note, column], learned, column, table.nearest(diseases[column]))
            for column in np.flatnonzero(learned[note]).tolist()
        ]
        chosen += [
            (codes.probabilities[note, place], codes.selected, place, codes.rows[note, place])
            for place in np.flatnonzero(codes.selected[note]).tolist()
        ]
        kept: list[tuple[Array, list[int]]] = []
        for _, marks, place, row in sorted(chosen, key=lambda item: -item[0]):
            if row is not None:
                own = _lineage(row, table.parents)
                rivals = (other for its, other in kept if its is not learned or marks is not learned)
                if any(other[0] in own or own[0] in other for other in rivals):
                    marks[note, place] = False
                else:
                    kept.append((marks, own))


def _lineage(row: int, parents: Array) -> list[int]:
    return [row, *_lineage(parents[row], parents)] if row >= 0 else []
