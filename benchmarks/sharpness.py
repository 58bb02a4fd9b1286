"""Fit the default learner's sharpness rule on training notes: python benchmarks/sharpness.py DATA

Each set is cut into many tasks, with fewer diseases, fewer notes or noisy labels, and each task holds some
notes out. The rule is then scored on each set in turn, fitted on the other five.
"""

import sys
from itertools import compress
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from sets import SETS, read

from nosos.analysis.metrics import calibration_error
from nosos.entities.reader import Reader
from nosos.methods.closed_form.learner import read_features
from nosos.methods.closed_form.probabilities import probabilities, traits
from nosos.methods.closed_form.solve import solve
from nosos.methods.closed_form.sums import Sums
from nosos.notes.sections import Sections

WHOLE = (None, 1, 0)  # diseases kept, share of the notes learned, share of the labels shuffled
TASKS = [
    *[WHOLE] * 4,
    *[(None, 0.3, 0), (None, 0.08, 0), (None, 1, 0.3), (15, 1, 0), (8, 1, 0), (8, 0.3, 0), (8, 1, 0.3)],
    *[(5, 1, 0), (5, 0.3, 0), (3, 1, 0), (3, 0.2, 0), (2, 1, 0)],
]
LOG_SHARPNESS = np.linspace(-1.5, 1.5, 31)


def run_task(texts, labels, task, rng):
    """The task's traits, its calibration error at each sharpness, and its weight."""
    diseases, share, noise = task
    names, counts = np.unique(labels, return_counts=True)
    chosen = rng.choice(names, min(diseases or len(names), len(names)), False, counts / counts.sum())
    kept, labels = np.isin(labels, chosen), np.array(labels)
    noisy = kept & (rng.random(len(labels)) < noise)
    labels[noisy] = rng.permutation(labels[noisy])
    learned = kept & (rng.random(len(labels)) < 0.75 * share)
    held = kept & ~learned & (np.cumsum(kept & ~learned) <= 2500)
    train, test = (read_features(list(compress(texts, rows)), Reader()).vectors for rows in (learned, held))
    sums = Sums.of(train, labels[learned].tolist(), np.empty((learned.sum(), 0)))
    weights = solve(sums)
    scores = weights.scores(test)[0]
    correct = np.array(sums.diseases)[scores.argmax(axis=1)] == labels[held]
    errors = [
        calibration_error(probabilities(scores, np.exp(log)).max(axis=1), correct) for log in LOG_SHARPNESS
    ]
    return traits(sums.notes, weights.own_scores), errors, min(held.sum(), 800)


def errors_of(coefficients, results):
    return np.array([np.interp(own @ coefficients, LOG_SHARPNESS, errors) for own, errors, _ in results])


def fit(results):
    sizes = [size for _, _, size in results]
    start = np.linalg.lstsq(
        [own for own, _, _ in results], [LOG_SHARPNESS[np.argmin(e)] for _, e, _ in results]
    )[0]
    return minimize(
        lambda trial: np.average(errors_of(trial, results) ** 2, weights=sizes), start, method="Nelder-Mead"
    ).x


if __name__ == "__main__":
    by_set = {}
    for name in SETS:
        texts, labels = read(Path(sys.argv[1]), name)
        texts, rng = Sections().apply(texts)[0], np.random.default_rng(0)
        by_set[name] = [run_task(texts, labels, task, rng) for task in TASKS]
    print("Coefficients:", fit([result for results in by_set.values() for result in results]).round(3))
    print("Calibration error of each set under a rule fitted without it (the whole set; all its tasks):")
    for name, results in by_set.items():
        errors = errors_of(
            fit([result for other in SETS if other != name for result in by_set[other]]), results
        )
        print(f"{name:<10} {errors[[task == WHOLE for task in TASKS]].mean():.3f} {errors.mean():.3f}")
