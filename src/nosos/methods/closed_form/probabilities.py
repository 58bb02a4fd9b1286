"""From scores to probabilities, with no held-out note."""

import numpy as np

from nosos.runtime.arrays import Array

NOISE = 0.05
# For the log of the sharpness, from `traits`. benchmarks/sharpness.py fits them on held-out notes.
COEFFICIENTS = (-2.577, 0.289, 2.425)


def probabilities(scores: Array, sharpness: float) -> Array:
    """A ridge score already estimates a probability, so it only needs a soft floor and a power."""
    floored = np.log1p(np.exp(np.clip(scores / NOISE - 1, -100, 700))) ** sharpness
    shares: Array = floored / floored.sum(axis=1, keepdims=True)
    return shares


def traits(notes: Array, own_scores: Array) -> Array:
    """How many diseases there are, and how much better than chance each one's mean note scores for it.

    Both come from the sums, so probabilities are as exact under stages and merging as rankings are.
    """
    shares = notes / notes.sum()
    chance = shares @ shares
    return np.array([1, np.log(len(notes)), (shares @ own_scores - chance) / max(1 - chance, 1e-9)])


def sharpness(traits: Array) -> float:
    return float(np.exp(np.clip(traits @ COEFFICIENTS, -1.5, 1.5)))
