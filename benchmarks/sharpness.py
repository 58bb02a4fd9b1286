"""Fit the default learner's sharpness rule on training notes: python benchmarks/sharpness.py DATA

Each set is cut into many tasks, with fewer diseases, fewer notes or noisy labels, and each task holds some
notes out. The rule is then scored on each set in turn, fitted on the others.
"""

import csv
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sets import SETS, read

from nosos.analysis.metrics import calibration_error, reliability
from nosos.entities.reader import Reader
from nosos.methods.closed_form.learner import ClosedForm, ClosedFormSettings, read_features
from nosos.methods.closed_form.probabilities import traits
from nosos.methods.closed_form.table import Table, blocks_of
from nosos.methods.tempering import softmax
from nosos.notes.batch import Records
from nosos.notes.sections import Sections
from nosos.sample import LANGUAGES, sample_path

WHOLE = (None, 1, 0)  # diseases kept, share of the notes learned, share of the labels shuffled
TASKS = [
    *[WHOLE] * 4,
    *[(None, 0.3, 0), (None, 0.08, 0), (None, 1, 0.3), (15, 1, 0), (8, 1, 0), (8, 0.3, 0), (8, 1, 0.3)],
    *[(5, 1, 0), (5, 0.3, 0), (3, 1, 0), (3, 0.2, 0), (2, 1, 0)],
]
LOG_SHARPNESS = np.linspace(-1.5, 1.5, 61)


class Result(NamedTuple):
    traits: np.ndarray
    errors: list[float]  # at each sharpness, as are the next
    squared_gaps: list[float]  # between confidence and accuracy, which are less noisy
    weight: float


def notes_of(data, name):
    """Two coding sets give tasks too: by the first diagnosis, or by the start of its code."""
    if name in SETS:
        return read(data, name)
    with (sample_path(name) if name in LANGUAGES else data / name / "train.csv").open(
        encoding="utf-8"
    ) as file:
        rows = list(csv.DictReader(file))[:12_000]
    labels = [row["icd"][:2] if "icd" in row else row["label"].split("|")[0] for row in rows]
    names, counts = np.unique(labels, return_counts=True)
    kept = np.flatnonzero(np.isin(labels, names[counts >= 20]))
    return [rows[row]["text"] for row in kept], [labels[row] for row in kept]


def run_task(texts, labels, task, rng):
    diseases, share, noise = task
    names, counts = np.unique(labels, return_counts=True)
    chosen = rng.choice(names, min(diseases or len(names), len(names)), False, counts / counts.sum())
    kept, labels = np.isin(labels, chosen), np.array(labels)
    noisy = kept & (rng.random(len(labels)) < noise)
    labels[noisy] = rng.permutation(labels[noisy])
    learned = kept & (rng.random(len(labels)) < 0.8 * share)
    held = rng.permutation(np.flatnonzero(kept & ~learned))[:2000]
    records = Records.of(texts, labels.tolist())
    learner = ClosedForm(ClosedFormSettings(), Reader()).learn([records.where(learned)])
    weights, test = learner._solution.weights, read_features(records.take(held).texts, Reader()).vectors
    logs = learner._solution.curve.logs(weights.scores(test, weights.index.rows(test.features))[0])
    correct = np.array(learner.diseases)[logs.argmax(axis=1)] == labels[held]
    confidences = [softmax(np.exp(log) * logs).max(axis=1) for log in LOG_SHARPNESS]
    return Result(
        traits(Table.joined(list(blocks_of(learner._sums))), weights),
        [calibration_error(own, correct) for own in confidences],
        [
            np.mean([(said - right) ** 2 for said, right, _ in reliability(own, correct, 5)])
            for own in confidences
        ],
        min(len(held), 800) * (3 if task == WHOLE else 1),
    )


def under(rule, results, measure):
    return np.array([np.interp(own.traits @ rule, LOG_SHARPNESS, getattr(own, measure)) for own in results])


def fit(results):
    """The trait of seen notes stays out, which generalises better. Only models of format 1 use it."""
    weights, used = np.array([own.weight for own in results]), np.array([1, 1, 0, 1, 1, 1, 1])
    best = LOG_SHARPNESS[[np.argmin(own.squared_gaps) for own in results]]
    start = np.linalg.lstsq([own.traits * used * own.weight**0.5 for own in results], best * weights**0.5)[0]
    return used * minimize(lambda rule: weights @ under(rule * used, results, "squared_gaps"), start).x


if __name__ == "__main__":
    by_set = {}
    for name in (*SETS, "vaers", "chip_cdn", *LANGUAGES):
        texts, labels = notes_of(Path(sys.argv[1]), name)
        texts, rng = Sections().apply(texts)[0], np.random.default_rng(0)
        by_set[name] = [
            run_task(texts, labels, task, rng) for task in TASKS[: 5 if name in LANGUAGES else None]
        ]
        if name not in SETS:  # made-up notes and tasks count for less
            by_set[name] = [own._replace(weight=own.weight / 3) for own in by_set[name]]
    rule = fit([result for results in by_set.values() for result in results])
    print("Coefficients:", rule.round(3))
    print("Calibration error of each whole set, under that rule and under one fitted without it:")
    for name, results in by_set.items():
        without = fit([result for other in by_set if other != name for result in by_set[other]])
        whole = results[: TASKS.count(WHOLE)]
        print(f"{name:<10}", *(f"{under(own, whole, 'errors').mean():.3f}" for own in (rule, without)))
