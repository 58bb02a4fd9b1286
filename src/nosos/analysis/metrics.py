"""Scores, each defined once. Labels may be any values that compare."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from nosos.runtime.arrays import Array

Labels: TypeAlias = Sequence[Any] | Array
NO_ANSWER = -1  # as a guess among numbered labels: a miss, but no label of its own
Z95 = 1.959964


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
    return _interval(_macro_f1(pairs, counts), float(np.std([_macro_f1(pairs, draw) for draw in draws])))


def set_f1_with_interval(notes: Array, classes: Array, hits: Array) -> tuple[float, tuple[float, float]]:
    """The mean F1 over classes, with a 95% interval by the jackknife. With one class it is micro-F1.

    The arrays have an entry for each true diagnosis and each selected one. `hits` marks the true ones that
    are also selected.
    """
    _, classes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    scores = 2 * np.bincount(classes, hits) / sizes
    pairs, places, own = np.unique(notes * len(sizes) + classes, return_inverse=True, return_counts=True)
    notes, classes = np.divmod(pairs, len(sizes))
    # Without one note, its classes get other scores, and those that only it has are gone.
    rest = sizes[classes] - own
    without = (scores[classes] * sizes[classes] - 2 * np.bincount(places, hits)) / np.maximum(rest, 1)
    totals = scores.sum() + np.bincount(notes, without - scores[classes])
    means = totals / np.maximum(len(sizes) - np.bincount(notes, rest == 0), 1)
    return float(scores.mean()), _interval(float(scores.mean()), float(means.std() * (len(means) - 1) ** 0.5))


def mean_with_interval(values: Array) -> tuple[float, tuple[float, float]]:
    """For values from 0 to 1: Wilson's interval, for as many right-or-wrong notes as would be as precise."""
    mean, variance = float(values.mean()), float(values.var())
    notes = 1 + (len(values) - 1) * (mean * (1 - mean) / variance if variance > 1e-9 else 1)
    return mean, proportion_interval(mean * notes, notes)


def proportion_interval(hits: float, total: float) -> tuple[float, float]:
    """Wilson's 95% interval."""
    if not total:
        return 0.0, 1.0
    centre = (hits + Z95**2 / 2) / (total + Z95**2)
    margin = Z95 * (hits * (total - hits) / total + Z95**2 / 4) ** 0.5 / (total + Z95**2)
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


def _interval(score: float, standard_error: float) -> tuple[float, float]:
    return max(score - Z95 * standard_error, 0.0), min(score + Z95 * standard_error, 1.0)


def _macro_f1(pairs: Array, counts: Array) -> float:
    size = pairs.max() + 1
    true, guessed = (np.bincount(side, counts, size) for side in pairs)
    hits = np.bincount(pairs[0], counts * (pairs[0] == pairs[1]), size)
    met = (true + guessed > 0) & (np.arange(size) > 0)
    return float(f1(hits[met], true[met], guessed[met]).mean())
