"""From scores to probabilities, with no held-out note."""

import numpy as np

from nosos.arrays import Array

NOISE = 0.05
COEFFICIENTS = (0.55, 0, 0, 0, 0, 0)


def probabilities(scores: Array, sharpness: float) -> Array:
    """A ridge score already estimates a probability, so it is floored softly and sharpened, not exponentiated."""
    floored = np.log1p(np.exp(np.clip(scores / NOISE - 1, -100, 700))) ** sharpness
    shares: Array = floored / floored.sum(axis=1, keepdims=True)
    return shares


def traits(notes: Array, frequency: Array, leverage: Array, fit: float) -> Array:
    total = notes.sum()
    return np.array(
        [
            1,
            np.log(len(notes)),
            np.log(total / len(notes)),
            np.log1p(frequency.sum() / total),
            np.log1p(leverage.sum() / total),
            fit,
        ]
    )


def sharpness(notes: Array, frequency: Array, leverage: Array, fit: float) -> float:
    return float(np.exp(traits(notes, frequency, leverage, fit) @ COEFFICIENTS))
