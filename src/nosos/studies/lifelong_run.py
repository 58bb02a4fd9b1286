"""One model trained stage by stage, and the measures of lifelong learning."""

from copy import copy
from time import process_time
from typing import Any

import numpy as np

from nosos.analysis import metrics
from nosos.model import Model
from nosos.studies.entity_space import Embedded, aggregation_degree, entity_map
from nosos.studies.stages import Task

TRACKED_NOTES = 200


def run_stages(untrained: Model, stages: list[Task]) -> dict[str, Any]:
    """After each stage, test on every stage so far, among all diseases so far and with no hint of which."""
    model, matrix, learning, testing = copy(untrained), [], 0.0, 0.0
    first = stages[0].test[:TRACKED_NOTES]
    tracked, diseases = first.texts, first.principal
    embedded: list[Embedded] = []
    for number, stage in enumerate(stages, 1):
        started = process_time()
        model.learn(stage.train.texts, stage.train.principal)
        learned = process_time()
        answers = [model.probabilities(earlier.test.texts) for earlier in stages[:number]]
        learning, testing = learning + learned - started, testing + process_time() - learned
        known = np.array(model.learner.diseases, object)
        hits = [
            known[rows.argmax(1)] == each.test.principal for rows, each in zip(answers, stages, strict=False)
        ]
        matrix.append([float(row.mean()) for row in hits])
        if embed := getattr(model.learner, "entity_embeddings", None):
            embedded.append(embed(model.sections.apply(tracked)[0]))
    mapped = model.method == "e2mc" and model.settings.seed == 0
    degrees = [aggregation_degree(notes) for notes in embedded]
    return {
        "matrix": matrix,
        "ece": metrics.calibration_error(np.concatenate(answers).max(1), np.concatenate(hits)),
        "learning_seconds": learning,
        "testing_seconds": testing,
        "notes_kept": model.learner.notes_kept,
        "aggregation": [] if None in degrees else degrees,
        "map": entity_map(embedded, diseases) if mapped else None,
    }


def forgetting(matrix: list[list[float]]) -> float:
    """How far each earlier stage ends below its best accuracy, on average."""
    *before, last = matrix
    return float(
        np.mean([max(row[stage] for row in before[stage:]) - last[stage] for stage in range(len(before))])
    )


def mean_over_seeds(runs: list[dict[str, Any]]) -> dict[str, Any]:
    """Means over the seeds. Average accuracy is the mean over stages, not over notes."""
    matrices = [run["matrix"] for run in runs]
    averages = np.array([[np.mean(row) for row in matrix] for matrix in matrices])
    matrix = [np.mean(rows, axis=0).tolist() for rows in zip(*matrices, strict=True)]
    degrees = [run["aggregation"] for run in runs if run["aggregation"]]
    totals = "ece", "learning_seconds", "testing_seconds", "notes_kept"
    return {
        "average_accuracy": averages.mean(0).tolist(),
        "average_accuracy_by_seed": averages.tolist(),
        "first_stage_accuracy": [row[0] for row in matrix],
        "matrix": matrix,
        "forgetting": float(np.mean([forgetting(matrix) for matrix in matrices])),
        **{name: float(np.mean([run[name] for run in runs])) for name in totals},
        "aggregation": np.mean(degrees, axis=0).tolist() if degrees else [],
    }
