"""Honest probabilities from a method's scores, by a curve that is fitted on notes it did not train on."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from nosos.runtime.arrays import Array

_USUAL_LEAD = 5.0


def tempered(scores: Array, curve: Array) -> Array:
    """The scores in the same order, bent and scaled so that their softmax is an honest probability."""
    power, scale = np.exp(curve)
    leads = scores - scores.min(axis=1, keepdims=True)
    return np.asarray(scale * _USUAL_LEAD / power * (leads / _USUAL_LEAD + 0.01) ** power)


def best_curve(scores: Array, diseases: Array) -> Array:
    """The curve that suits these unseen notes.

    One note's worth of doubt is added, or a few notes, all diagnosed rightly, would teach certainty.
    """

    def loss(curve: Array) -> float:
        logs = log_softmax(tempered(scores, curve), axis=1)
        return float(curve @ curve - logs[np.arange(len(logs)), diseases].sum() - logs.mean())

    return np.asarray(minimize(loss, np.zeros(2), bounds=[(-3, 0.5), (-3, 1)], tol=1e-5).x)
