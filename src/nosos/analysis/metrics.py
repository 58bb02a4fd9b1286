"""Scores, each defined once. Labels may be any values that compare."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from nosos.runtime.arrays import Array

Labels: TypeAlias = Sequence[Any] | Array
NO_ANSWER = -1  # as a guess among numbered labels: a miss, but no label of its own
_Z95 = 1.959964


def accuracy(truth: Labels, guesses: Labels) -> float:
    return float(np.mean(np.asarray(truth) == np.asarray(guesses)))


def macro_f1(truth: Labels, guesses: Labels) -> float:
    """The mean F1 over the labels that are true or guessed at least once."""
    return _macro_f1(*confusion(truth, guesses))


def macro_f1_interval(truth: Labels, guesses: Labels, resamples: int = 500) -> tuple[float, float]:
    """A 95% interval from resampling the notes, centred on the score.

    Resamples lose rare diseases, which shifts their mean, so only their spread is used.
    """
    pairs, counts = confusion(truth, guesses)
    draws = np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), resamples)
    margin = _Z95 * float(np.std([_macro_f1(pairs, draw) for draw in draws]))
    score = _macro_f1(pairs, counts)
    return max(score - margin, 0.0), min(score + margin, 1.0)


def proportion_interval(hits: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    centre = (hits + _Z95**2 / 2) / (total + _Z95**2)
    margin = _Z95 * (hits * (total - hits) / total + _Z95**2 / 4) ** 0.5 / (total + _Z95**2)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)


def confusion(truth: Labels, guesses: Labels) -> tuple[Array, Array]:
    """The (true, guessed) pairs that occur, and their counts. Labels count from 1, and no answer is 0."""
    labels, codes = np.unique(np.concatenate([truth, guesses]), return_inverse=True)
    cells, counts = np.unique(codes[: len(truth)] * len(labels) + codes[len(truth) :], return_counts=True)
    pairs = np.stack(np.divmod(cells, len(labels)))
    return pairs + (labels[0] != NO_ANSWER or (pairs[0] == 0).any()), counts


def f1(hits: Any, true: Any, guessed: Any) -> Any:
    return 2 * hits / (true + guessed)


def reliability(confidence: Array, correct: Array, bins: int = 10) -> list[tuple[float, float, int]]:
    """Mean confidence, accuracy and size of each of `bins` equal-count bins."""
    groups = np.array_split(np.argsort(confidence, kind="stable"), min(bins, len(confidence)))
    return [(float(confidence[group].mean()), float(correct[group].mean()), len(group)) for group in groups]


def calibration_error(confidence: Array, correct: Array) -> float:
    gaps = (abs(stated - right) * size for stated, right, size in reliability(confidence, correct))
    return sum(gaps) / len(confidence)


def accuracy_by_coverage(confidence: Array, correct: Array, steps: int = 20) -> list[tuple[float, float]]:
    """The accuracy if only the most confident share of the notes is answered."""
    right = np.cumsum(correct[np.argsort(-confidence, kind="stable")])
    sizes = np.unique(np.ceil(np.arange(1, steps + 1) / steps * len(right)).astype(int))
    return [(float(size / len(right)), float(right[size - 1] / size)) for size in sizes]


def _macro_f1(pairs: Array, counts: Array) -> float:
    size = pairs.max() + 1
    true, guessed = (np.bincount(side, counts, size) for side in pairs)
    hits = np.bincount(pairs[0], counts * (pairs[0] == pairs[1]), size)
    met = (true + guessed > 0) & (np.arange(size) > 0)
    return float(f1(hits[met], true[met], guessed[met]).mean())
