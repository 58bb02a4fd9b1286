"""A conformal differential: the diseases likely enough that the true one is among them at a stated rate."""

import math
from dataclasses import dataclass

import numpy as np

from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError


@dataclass(frozen=True)
class Calibration:
    coverage: float
    threshold: float  # the least probability of a disease in the differential, which always has the first
    notes: int

    def summary(self) -> dict[str, float]:
        return {"coverage": self.coverage, "threshold": self.threshold, "notes": self.notes}


def conformity(probabilities: Array, truth: Array) -> Array:
    """The highest threshold that keeps each note's true column, or -1 for a truth of -1, which none keeps."""
    true = probabilities[np.arange(len(truth)), truth]
    return np.where(truth < 0, -1, np.where(true == probabilities.max(axis=1), 1, true))


def calibration(conformities: Array, coverage: float) -> Calibration:
    if not 0 < coverage < 1:
        raise NososError("The coverage must lie between 0 and 1, as in --coverage 0.9.")
    notes = len(conformities)
    rank = math.ceil(round((notes + 1) * coverage, 9))
    if rank > notes:
        needed = math.ceil(round(coverage / (1 - coverage), 9))
        raise NososError(
            f"A coverage of {coverage:g} needs at least {needed} notes that the model has not learned, "
            f"and there are {notes}. Give more held-out notes."
        )
    if (threshold := float(np.sort(conformities)[notes - rank])) < 0:
        raise NososError(
            f"No differential can cover {coverage:g}: {(conformities < 0).sum()} of the {notes} "
            "notes are unreadable or have a disease that the model never learned. Learn those first."
        )
    return Calibration(coverage, threshold, notes)
