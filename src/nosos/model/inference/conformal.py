"""A conformal differential: the diseases likely enough to hold a stated share of the true ones.

The threshold comes from conformal risk control (Angelopoulos et al. 2022), where a note's loss is the share
of its diagnoses that the list misses. With one diagnosis a note, that is split conformal prediction.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from xxhash import xxh3_64_intdigest

from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

# Scores are kept as a histogram over exp(-step / 100), which is small and identifies no record.
_STEPS_PER_E = 100
_ZERO = 30 * _STEPS_PER_E  # the step of a probability too small to tell from 0
_MISSED = _ZERO + 1  # the step of a diagnosis that no list would hold


class Scores(NamedTuple):
    """For each true diagnosis of some notes, the highest threshold that lists it, or -1 if none does."""

    values: Array
    weights: Array  # those of one note add up to 1


@dataclass(frozen=True)
class Calibration:
    coverage: float
    threshold: float  # the least probability of a disease in the differential, which always has the first
    notes: int
    held_out_threshold: float | None = None  # the one that the held-out notes gave, once others are added
    digest: int | None = None  # `notes_digest` of the held-out notes, by which to know them again
    steps: list[int] = field(default_factory=list, repr=False)
    weights: list[float] = field(default_factory=list, repr=False)

    @classmethod
    def of(cls, scores: Iterable[Scores], coverage: float) -> Self:
        """From the scores of notes that the model has not learned."""
        if not 0 < coverage < 1:
            raise NososError("The coverage must lie between 0 and 1, such as 0.9.")
        histogram = _histogram(scores)
        notes = round(histogram.sum())
        if _allowed_loss(notes, coverage) < 0:
            needed = math.ceil(round(coverage / (1 - coverage), 9))
            raise NososError(
                f"A coverage of {coverage:g} needs at least {needed} notes that the model has not learned, "
                f"and there are {notes}. Give more held-out notes."
            )
        if histogram[_MISSED] > _allowed_loss(notes, coverage):
            most = math.floor(100 * (notes - histogram[_MISSED]) / (notes + 1)) / 100
            raise NososError(
                f"No differential can cover {coverage:g}: {histogram[_MISSED] / notes:.0%} of the diagnoses "
                f"in {notes} notes are diseases that the model never learned, or have no readable note. "
                "Learn those first" + (f", or ask for a coverage of at most {most:g}." if most else ".")
            )
        return cls(coverage, _threshold(histogram, coverage), notes)._keeping(histogram)

    def including(self, scores: Scores) -> Self:
        """With more notes, each scored before the model learned it. Negative weights take them out again.

        Clinicians choose which notes they send, so these may widen the differential but never narrow it
        beyond what the held-out notes gave.
        """
        histogram = _histogram([scores])
        histogram[self.steps] += self.weights
        histogram = histogram.clip(0)
        ceiling = self.threshold if self.held_out_threshold is None else self.held_out_threshold
        return replace(
            self,
            threshold=min(ceiling, _threshold(histogram, self.coverage)),
            notes=self.notes + round(scores.weights.sum()),
            held_out_threshold=ceiling,
        )._keeping(histogram)

    def summary(self) -> dict[str, float]:
        return {"coverage": self.coverage, "threshold": self.threshold, "notes": self.notes}

    def _keeping(self, histogram: Array) -> Self:
        steps = np.flatnonzero(histogram > 1e-9)
        return replace(self, steps=steps.tolist(), weights=histogram[steps].round(12).tolist())


def notes_digest(texts: Iterable[str], so_far: int = 0) -> int:
    """One number for a whole set of notes, in any order and any batches."""
    return (so_far + sum(xxh3_64_intdigest(text.encode(errors="replace")) for text in texts)) % 2**64


def _histogram(parts: Iterable[Scores]) -> Array:
    """Rounding each score down to a step can only widen the list."""
    histogram = np.zeros(_MISSED + 1)
    for values, weights in parts:
        steps = np.ceil(-np.log(values.astype(float).clip(1e-300, 1)) * _STEPS_PER_E).clip(0, _ZERO)
        np.add.at(histogram, np.where(values < 0, _MISSED, steps).astype(int), weights)
    return histogram


def _allowed_loss(notes: int, coverage: float) -> float:
    return (notes + 1) * (1 - coverage) - 1 + 1e-7


def _threshold(histogram: Array, coverage: float) -> float:
    """The highest whose loss is allowed, or failing that, the highest that loses only what all do."""
    allowed = _allowed_loss(round(histogram.sum()), coverage)
    if allowed < 0:
        return 1.0  # too few notes to tell
    lost = np.cumsum(histogram[::-1])[::-1][1:]  # by a threshold at each step
    step = int(np.argmax(lost <= max(allowed, lost[-1] + 1e-7)))
    return math.exp(-step / _STEPS_PER_E) if step < _ZERO else 0.0
