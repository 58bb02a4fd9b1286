"""How far words go together in notes: normalised pointwise mutual information."""

import numpy as np
from scipy.sparse import csc_array

from nosos.runtime.arrays import Array


def pairwise_npmi(present: csc_array, words: Array) -> Array:
    """Eq. 13 for each pair of these words, counting by note. A pair that never meets scores -1."""
    columns = present[:, words]
    joint = (columns.T @ columns).toarray().astype(float) / present.shape[0]
    alone = np.diag(joint)
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.log(joint / np.outer(alone, alone)) / -np.log(joint)
    # Two words that every note has say nothing about each other.
    return np.select([joint == 0, joint == 1], [-1.0, 0.0], scores)
