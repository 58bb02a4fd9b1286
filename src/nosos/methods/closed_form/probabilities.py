"""From scores to probabilities, with no held-out note."""

from collections.abc import Sequence

import numpy as np

from nosos.runtime.arrays import Array

NOISE = 0.05


def probabilities(scores: Array, sharpness: float, log_odds: Array | None = None) -> Array:
    """Probabilities from ridge scores: softplus, raised to `sharpness`, then normalised."""
    floored = np.log1p(np.exp(np.clip(scores / NOISE - 1, -100, 700))) ** sharpness
    if log_odds is not None:
        floored *= np.exp(np.clip(log_odds, -100, 100))
    shares: Array = floored / floored.sum(axis=1, keepdims=True)
    return shares


def traits(notes: Array, own_scores: Array) -> Array:
    """How many diseases there are, and how much better than chance each one's mean note scores for it.

    Both come from the sums, so probabilities are as exact under stages and merging as rankings are.
    """
    shares = notes / notes.sum()
    chance = shares @ shares
    return np.array([1, np.log(len(notes)), (shares @ own_scores - chance) / max(1 - chance, 1e-9)])


def sharpness(traits: Array, coefficients: Sequence[float]) -> float:
    return float(np.exp(np.clip(traits @ np.array(coefficients), -1.5, 1.5)))
