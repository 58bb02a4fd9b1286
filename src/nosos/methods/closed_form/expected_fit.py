"""How well a note fits the learned diseases, and how well unseen notes of those diseases can be expected to.

The coefficients are least-squares fits to the held-out training notes of over 100 models of ten sets.
"""

from collections.abc import Sequence

import numpy as np

from nosos.methods.closed_form.table import Table
from nosos.methods.closed_form.weights import Weights
from nosos.runtime.arrays import Array
from nosos.text.features import FORM_MASK, TOKEN


def fit(scores: Array, familiarity: Array, centring: float = 0) -> Array:
    """The best score, with some credit for the next: a note torn between two known diseases is not new."""
    rows, best, mean = np.arange(len(scores)), scores.argmax(axis=1), scores.mean(axis=1)
    rest = scores.astype(np.float32)
    rest[rows, best] = -np.inf if scores.shape[1] > 1 else 0
    return np.asarray(scores[rows, best] + 0.5 * rest.max(axis=1) - centring * mean + 0.3 * familiarity)


def ranked_fit(rough_scores: Array, familiarity: Array) -> Array:
    """The ranker adds phrases and titles to the scores. This brings their fit back to the usual scale."""
    return fit(rough_scores, familiarity) / 2 - 0.12


def low_fit(table: Table, weights: Weights, coefficients: Sequence[float]) -> float:
    """An estimate, from the sums alone, of the fit that nine in ten unseen notes exceed."""
    shares = table.notes / table.notes.sum()
    chance = min(shares @ shares, 0.99)
    skill = np.clip((unseen_own_score(table, weights) - chance) / (1 - chance), 0, 1.1)
    words = table.frequency[table.features & FORM_MASK == TOKEN]
    familiarity = 1 - np.count_nonzero(words == 1) / max(words.sum(), 1)  # the Good-Turing estimate
    return float(np.dot(coefficients, [1, familiarity, skill**2 * (1 - chance), chance]))


def rough_low_fit(own_scores: Array) -> float:
    """For weights whose sums are gone. It errs low, since it cannot tell how far they are overfitted."""
    return float(1.36 * own_scores.mean() ** 2 - 0.54 / len(own_scores) - 0.26)


def unseen_own_score(table: Table, weights: Weights) -> float:
    """The learned notes' mean score for their own diseases, less the part that each note gave itself."""
    places = weights.places[table.rows]
    written, own = places >= 0, np.empty(len(places))
    own[written] = weights.written[places[written], table.columns[written]]
    own[~written] = (
        weights.entries[:, 0] * weights.mixing.diagonal()[weights.columns]
        + weights.entries[:, 1]
        + weights.loadings[table.rows[~written], 1] * weights.absence[weights.columns]
    )
    values = table.sums / table.notes.sum()
    return float(1.43 * values @ own - 1.19 * values @ (np.maximum(own, 0) / table.counts) - 0.45)
