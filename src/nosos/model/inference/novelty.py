"""Novelty: the share of unseen notes of the learned diseases that fit the model better than a note does.

Each stage records how well some of its notes fitted weights that had not seen them. It records margins over
the method's own estimate of a poor fit, which moves with the model, so they stay true as the model changes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Self, TypeAlias

import numpy as np

from nosos.entities.mentions import names_a_term
from nosos.entities.reader import Reader
from nosos.methods.protocol import Prediction
from nosos.runtime.arrays import Array

NOVEL = 0.9  # a note of higher novelty fits none of the learned diseases
FEWEST_SUMMARISED = 12  # a summary of fewer notes would tell of single ones
Summary: TypeAlias = Mapping[str, Any]  # a stage's: see `prequential.Review.summary`
Stages: TypeAlias = Sequence[tuple[int, Summary | None]]  # each one's notes, and its summary

_STEP = 0.01
_GRID = np.arange(-200, 301) * _STEP
_SMOOTHING = NormalDist(0, 0.025)  # so that notes which all fit alike do not fall off the edge together
_PRIOR = NormalDist(0.26, 0.2)  # a tenth of it lies under a margin of 0
_PRIOR_NOTES = 10  # the measured notes that the prior is worth
_NO_TERM_PENALTY = 0.3
_MOST_CENTROIDS, _NOTES_A_CENTROID = 40, 3


@dataclass(frozen=True)
class Reference:
    """The distribution of margins among unseen notes of the learned diseases."""

    better: Array  # for each margin of the grid, the share of notes with a higher one
    with_terms: float  # the share of learned notes that name a term of the lexicon

    @classmethod
    def of(cls, stages: Stages, latest_only: bool = False) -> Self:
        """A stage counts by its notes, and by the size of the model that it was measured on."""
        measured = [(notes, summary) for notes, summary in stages if summary and summary.get("margins")]
        measured = measured[-1:] if latest_only else measured
        shares = np.array([notes * summary["model_notes"] for notes, summary in measured], float)
        shares /= shares.sum() or 1
        density, variance = np.zeros(len(_GRID)), 0.0
        for share, (_, summary) in zip(shares.tolist(), measured, strict=True):
            cells = np.searchsorted(_GRID[:-1] + _STEP / 2, np.array(summary["margins"]))
            density += np.bincount(cells, minlength=len(_GRID)) * share / len(cells)
            variance += share**2 / summary["held_out"]
        density = np.convolve(density, _density(_SMOOTHING, np.arange(-10, 11) * _STEP), "same")
        density = density / (variance or 1) + _PRIOR_NOTES * _density(_PRIOR, _GRID)
        density /= density.sum()
        return cls(1 - np.cumsum(density) + density / 2, pooled(stages, "with_terms"))

    def novelty(self, margins: Array) -> Array:
        return np.asarray(np.interp(margins, _GRID, self.better.clip(0), 1, 0)).round(3)


def margins(
    prediction: Prediction, texts: Sequence[str], reader: Reader, with_terms: float
) -> tuple[Array, Array]:
    """How far each note's fit lies above a poor one, and whether it was lowered for naming no clinical term.

    It is lowered only as far as nearly all learned notes name something, and not if the note fits well.
    """
    if prediction.fit is None:
        found = probability_margins(prediction.probabilities)
    else:
        found = prediction.fit - prediction.low_fit
    penalty = _NO_TERM_PENALTY * with_terms**8
    lowered = (found < _PRIOR.mean) & (penalty >= _STEP)
    lowered[lowered] = ~names_a_term(reader, [texts[row] for row in np.flatnonzero(lowered).tolist()])
    return found - penalty * lowered, lowered


def probability_margins(probabilities: Array) -> Array:
    """For a method with no raw score: the best log odds, over those of a guess a little better than even."""
    best, poor = probabilities.max(axis=1).astype(float), 0.15 + 0.8 / probabilities.shape[1]
    return np.asarray(np.log(best / (1 - best + 1e-7) * (1 - poor) / poor) / 10)


def centroids(values: Array) -> list[float]:
    """A distribution as the means of equal runs of its sorted values, so that none is a single note's."""
    count = min(len(values) // _NOTES_A_CENTROID, _MOST_CENTROIDS)
    return [round(float(run.mean()), 3) for run in np.array_split(np.sort(values), count)]


def pooled(stages: Iterable[tuple[int, Summary | None]], share: str) -> float:
    """A share of the learned notes, over the stages that tell it."""
    known = [(notes, summary[share]) for notes, summary in stages if summary and share in summary]
    return float(sum(notes * value for notes, value in known) / max(sum(notes for notes, _ in known), 1))


def _density(distribution: NormalDist, grid: Array) -> Array:
    heights = np.exp(-0.5 * ((grid - distribution.mean) / distribution.stdev) ** 2)
    return np.asarray(heights / heights.sum())
