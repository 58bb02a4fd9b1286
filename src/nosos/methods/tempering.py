"""From any method's scores to probabilities, and the one way to calibrate them on notes not trained on."""

import numpy as np

from nosos.runtime.arrays import Array

_USUAL_LEAD = 5.0


def softmax(scores: Array) -> Array:
    """Of each row. SciPy has one too, but takes longer to import than a note takes to diagnose."""
    shares: Array = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def tempered(scores: Array, curve: Array) -> Array:
    """The scores in the same order, bent and scaled so that their softmax is a calibrated probability."""
    power, scale = np.exp(curve)
    leads = scores - scores.min(axis=1, keepdims=True)
    return np.asarray(scale * _USUAL_LEAD / power * (leads / _USUAL_LEAD + 0.01) ** power)


def best_curve(scores: Array, diseases: Array, counts: Array | None = None, bent: bool = True) -> Array:
    """The logs of the power and the scale that suit these unseen notes. Unless `bent`, the power is 1.

    With `counts`, each disease weighs as much as that, however many of these notes it has.
    One note's worth of doubt is added, or a few notes, all diagnosed rightly, would teach certainty.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    weights = np.ones(len(diseases)) if counts is None else counts[diseases] / np.bincount(diseases)[diseases]

    def loss(curve: Array) -> float:
        logs = log_softmax(tempered(scores, curve), axis=1)
        return float(
            curve @ curve - weights @ logs[np.arange(len(logs)), diseases] / weights.mean() - logs.mean()
        )

    return np.asarray(
        minimize(loss, np.zeros(2), bounds=[(-3, 0.5) if bent else (0, 0), (-3, 1)], tol=1e-5).x
    )


def best_temperature(scores: Array, diseases: Array, counts: Array) -> float:
    """A straight curve, as the number that scores are divided by."""
    return float(np.exp(-best_curve(scores, diseases, counts, bent=False)[1]))
