"""The paper's second phase: a softmax regression on frozen mixtures."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from nosos.methods.topics.corpus.corpus import Corpus
from nosos.runtime.arrays import Array

_PRIOR_VARIANCE = 30.0


class Regression(NamedTuple):
    weights: Array  # a row a topic, a column a disease
    bias: Array

    @classmethod
    def fit(cls, mixtures: Array, corpus: Corpus) -> Self:
        note_weights, count = corpus.weights, len(corpus.disease_names)
        inputs = np.pad(mixtures, ((0, 0), (0, 1)), constant_values=1)
        # Scaling each input by its curvature lets the solver finish in a few dozen steps.
        scales = 1 / np.sqrt(note_weights @ inputs**2 / 20 + 1 / _PRIOR_VARIANCE)[:, None]
        truth = np.arange(len(corpus)), corpus.diseases

        def loss(flat: Array) -> tuple[float, Array]:
            weights = flat.reshape(-1, count) * scales
            logs = log_softmax(inputs @ weights, axis=1)
            errors = np.exp(logs)
            errors[truth] -= 1
            gradient = inputs.T @ (errors * note_weights[:, None]) + weights / _PRIOR_VARIANCE
            penalty = (weights**2).sum() / (2 * _PRIOR_VARIANCE)
            return penalty - note_weights @ logs[truth], (gradient * scales).ravel()

        options = {"maxiter": 60, "ftol": 1e-5}
        found = minimize(loss, np.zeros(len(scales) * count), jac=True, method="L-BFGS-B", options=options)
        weights = found.x.reshape(-1, count) * scales
        return cls(weights[:-1], weights[-1])

    def scores(self, mixtures: Array) -> Array:
        return np.asarray(mixtures @ self.weights + self.bias)

    def centred(self) -> Array:
        """Mixtures sum to 1 and a softmax ignores shifts, so only a centred weight's sign has meaning."""
        weights = self.weights - self.weights.mean(axis=0)
        return np.asarray(weights - weights.mean(axis=1, keepdims=True))
