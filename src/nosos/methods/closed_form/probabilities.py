"""From ridge scores to the probabilities of one diagnosis, by a curve that needs no held-out note."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nosos.methods.closed_form import schema
from nosos.methods.closed_form.constants import Constants
from nosos.methods.closed_form.expected_fit import unseen_own_score
from nosos.methods.closed_form.packing import Tensors
from nosos.methods.closed_form.table import Table
from nosos.methods.closed_form.weights import Weights
from nosos.methods.tempering import softmax
from nosos.runtime.arrays import Array

NOISE = 0.05
ENCODER_SHARPENING = 1.08  # the mean of two channels is flatter than either
FEW_NOTES = 9
MOST_LIFTED = 5  # diseases' worth: more would crowd the others out of the first places


@dataclass(frozen=True)
class Curve(Tensors):
    SAVED_AS = schema.CURVE

    shape: Array  # the sharpness, and the constants `centring` and `floor`
    lifts: Array  # the most that each disease's score is raised

    @classmethod
    def of(cls, table: Table, weights: Weights, constants: Constants, encoder: bool = False) -> Self:
        """It follows from the sums, so probabilities stay exact under stages and merging."""
        sharpness = np.exp(np.clip(traits(table, weights) @ np.array(constants.sharpness), -1.5, 1.5))
        shape = [sharpness * (ENCODER_SHARPENING if encoder else 1), constants.centring, constants.floor]
        return cls(np.array(shape), constants.rare_lift * rarity(table.notes))

    def logs(self, scores: Array) -> Array:
        """The log of the scores' softplus, once they are lifted and centred."""
        _, centring, floor = self.shape
        own, rare = scores.astype(np.float32), np.flatnonzero(self.lifts)
        # A few notes say little of a disease, so any sign of it brings it near the top, but seldom first.
        own[:, rare] += self.lifts[rare] * np.clip(14 * own[:, rare] + 0.4, 0, 1)
        own -= centring * scores.mean(axis=1, keepdims=True) + floor
        own *= np.float32(1 / NOISE)
        logs: Array = np.log(np.log1p(np.exp(np.clip(own, -80, 80, out=own), out=own), out=own), out=own)
        return logs

    def probabilities(self, scores: Array, log_odds: Array | None = None) -> Array:
        """The scores' softplus, raised to the sharpness, then normalised."""
        logs = self.shape[0] * self.logs(scores)
        return softmax(logs if log_odds is None else logs + log_odds)


def traits(table: Table, weights: Weights) -> Array:
    """How many diseases and notes there are, how long the notes are, and how far above chance they score."""
    shares = table.notes / table.notes.sum()
    chance = shares @ shares
    scores = np.array([shares @ weights.own_scores, unseen_own_score(table, weights)])
    seen, unseen = (scores - chance) / max(1 - chance, 1e-9)
    unseen, notes = np.clip(unseen, 0, 1.5), min(table.notes.sum(), 10_000)
    length = np.clip(table.frequency.sum() / table.notes.sum(), 10, 1000)  # features a note
    return np.array([1, np.log(len(shares)), seen, unseen, unseen**2, np.log(notes), np.log(length)])


def rarity(notes: Array) -> Array:
    """Near 1 for a disease with a few notes beside diseases with many, and 0 for the usual one."""
    usual = notes @ notes / notes.sum()
    rare = np.maximum(1 - 4 * notes / usual, 0) / (1 + (notes / FEW_NOTES) ** 3) * (notes < 4 * FEW_NOTES)
    shared: Array = rare * MOST_LIFTED / max(rare.sum(), MOST_LIFTED)
    return shared
