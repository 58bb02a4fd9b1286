"""The few notes that training never sees, on which the probabilities are calibrated."""

from nosos.runtime.arrays import Array

ONE_IN = 8
FROM_THE_FIRST = 384


def hold_out(rounds: Array) -> Array:
    """Every eighth note of each disease, up to about 48 a stage. A rare disease gives none."""
    held_out: Array = rounds % ONE_IN == ONE_IN - 1
    held_out[FROM_THE_FIRST:] = False
    return held_out
