"""One number that makes the probabilities honest, from a few notes that training never sees."""

import numpy as np
from scipy.special import log_softmax

from nosos.runtime.arrays import Array

ONE_IN = 8
FROM_THE_FIRST = 384
_CANDIDATES = np.geomspace(0.5, 8, 57)
_PRIOR_WEIGHT = 2.0


def hold_out(rounds: Array) -> Array:
    """Every eighth note of each disease, up to about 48 a stage. A rare disease gives none."""
    held_out: Array = rounds % ONE_IN == ONE_IN - 1
    held_out[FROM_THE_FIRST:] = False
    return held_out


def best_temperature(scores: Array, labels: Array, counts: Array) -> float:
    """Each disease weighs as much as it did among all notes, and few notes keep the result near 1."""
    weights = counts[labels] / np.bincount(labels)[labels]
    weights /= weights.mean()
    losses = [
        -weights @ log_softmax(scores / each, 1)[np.arange(len(labels)), labels] for each in _CANDIDATES
    ]
    return float(_CANDIDATES[np.argmin(losses + _PRIOR_WEIGHT * np.log(_CANDIDATES) ** 2)])
