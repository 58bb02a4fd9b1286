"""Knowing when the model does not know."""

from collections.abc import Sequence

import numpy as np

from nosos.entities.mentions import names_a_term
from nosos.entities.reader import Reader
from nosos.methods.protocol import Prediction
from nosos.runtime.arrays import Array

REASONS = (
    None,
    "The note is empty.",
    "The note holds nothing but sections that give the answer away.",
    "The model knows almost none of the note's words. It may be in another language.",
    "The model knows only one disease, so it has nothing to weigh that against.",
    "The note names no symptom, body part, disease, drug or test.",
    "The model has never met most of the note's words.",
    "No disease stands out from the others.",
)
SURE, EMPTY, ONLY_ANSWERS, FOREIGN, ONE_DISEASE, NOT_CLINICAL, UNFAMILIAR, UNDECIDED = range(len(REASONS))
NOTHING_TO_GO_ON = (EMPTY, ONLY_ANSWERS, FOREIGN)
LEXICON_COVERS = 0.85  # the least share of learned notes that must name a term for its lack to tell


def doubts(
    notes: Sequence[str], read: Sequence[str], prediction: Prediction, lexicon: Reader | None
) -> Array:
    """Each note's index in `REASONS`. `read` is what the method saw of it.

    `lexicon` is given only if it covers the notes that the model learned, as it may not know their language.
    """
    diseases, best = prediction.probabilities.shape[1], prediction.probabilities.max(axis=1)
    found = np.full(len(notes), SURE)
    found[best < max(0.2, 1.2 / diseases)] = UNDECIDED
    found[prediction.familiarity < 0.35] = UNFAMILIAR
    if lexicon:
        rows = np.flatnonzero(best < 0.9)
        found[rows[~names_a_term(lexicon, [read[row] for row in rows.tolist()])]] = NOT_CLINICAL
    if diseases == 1:
        found[:] = ONE_DISEASE
    for row in np.flatnonzero(prediction.familiarity < 0.1).tolist():
        found[row] = FOREIGN if read[row].strip() else ONLY_ANSWERS if notes[row].strip() else EMPTY
    return found
