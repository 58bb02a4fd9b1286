"""How well a model does on labelled notes."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from nosos.analysis import metrics
from nosos.analysis.metrics import NO_ANSWER
from nosos.model import snapshot_of
from nosos.model.inference.abstention import SURE
from nosos.model.model import Model
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.runtime.progress import track


class Outcomes(NamedTuple):
    """A value for each note. Diseases are the model's columns, followed by those it never learned."""

    truth: Array
    guesses: Array
    confidence: Array
    in_top3: Array
    uncertain: Array
    learned: Array
    covered: Array
    differential_size: Array


def evaluate(model: Model, notes: Iterable[Any], labels: Iterable[Any] | None = None) -> dict[str, Any]:
    """What `nosos evaluate --json` prints. A disease that the model never learned counts as a miss."""
    left_out: Counter[str] = Counter()
    outcomes, names, sections = _outcomes(model, notes, labels, left_out)
    truth, guesses = outcomes.truth, outcomes.guesses
    correct, answered = truth == guesses, guesses != NO_ANSWER
    report = {
        "notes": len(truth),
        "accuracy": metrics.accuracy(truth, guesses),
        "macro_f1": metrics.macro_f1(truth, guesses),
        "top3_accuracy": float(outcomes.in_top3.mean()),
        "ece": metrics.calibration_error(outcomes.confidence, correct),
        "intervals": {
            "accuracy": metrics.proportion_interval(int(correct.sum()), len(truth)),
            "macro_f1": metrics.macro_f1_interval(truth, guesses),
            "top3_accuracy": metrics.proportion_interval(int(outcomes.in_top3.sum()), len(truth)),
        },
        "diseases": _by_disease(truth, guesses, names),
        "stages": _by_stage(model, truth, correct),
        "confusions": [
            {"label": names[true], "taken_for": names[guess], "notes": count}
            for (true, guess), count in Counter(
                zip(*(side[answered & ~correct].tolist() for side in (truth, guesses)), strict=True)
            ).most_common(10)
        ],
        "unknown_diseases": names[len(model.diseases) :],
        "uncertain": int(outcomes.uncertain.sum()),
        "already_learned": int(outcomes.learned.sum()),
        "left_out": dict(left_out),
        "sections_left_out": sections,
        "reliability": [
            {"confidence": stated, "accuracy": right, "notes": size}
            for stated, right, size in metrics.reliability(outcomes.confidence, correct)
        ],
        "accuracy_by_coverage": [
            {"coverage": share, "accuracy": right}
            for share, right in metrics.accuracy_by_coverage(outcomes.confidence, correct)
        ],
    }
    if model.calibration:
        report["differential"] = {
            "stated_coverage": model.calibration.coverage,
            "coverage": float(outcomes.covered.mean()),
            "mean_size": float(outcomes.differential_size.mean()),
        }
    return report


def _outcomes(
    model: Model, notes: Iterable[Any], labels: Iterable[Any] | None, left_out: Counter[str]
) -> tuple[Outcomes, list[str], int]:
    snapshot = snapshot_of(model)
    predictor, datasets = snapshot.predictor(), snapshot.datasets(notes, labels)
    codes = {disease: column for column, disease in enumerate(model.learner.diseases)}
    truth, learned, parts, sections = [], [], [], 0
    for batch in track((batch for dataset in datasets for batch in dataset), "Evaluating notes", size=len):
        truth += [codes.setdefault(disease, len(codes)) for disease in batch.principal]
        learned.append(snapshot.has_learned(batch))
        for part in predictor.assess([batch]):
            true = predictor.truth(part.records)
            columns, shares = part.ranking(3)
            columns[~part.answered], shares[~part.answered] = NO_ANSWER, 0
            members = predictor.differentials(part)
            in_top3 = (columns == true[:, None]).any(axis=1) & (true >= 0)
            covered = members[np.arange(len(true)), true] & (true >= 0)
            parts.append(
                (columns[:, 0], shares[:, 0], in_top3, part.doubts != SURE, covered, members.sum(axis=1))
            )
            sections += part.sections_left_out
    spellings = dict(snapshot.labels.spellings)
    for dataset in datasets:
        left_out += dataset.left_out
        spellings = dataset.spellings | spellings
    if not truth:
        raise NososError("No row has both a note and a diagnosis. Check --text and --label.")
    guesses, confidence, in_top3, uncertain, covered, sizes = map(np.concatenate, zip(*parts, strict=True))
    outcomes = Outcomes(
        np.array(truth), guesses, confidence, in_top3, uncertain, np.concatenate(learned), covered, sizes
    )
    return outcomes, [spellings[disease] for disease in codes], sections


def _by_disease(truth: Array, guesses: Array, names: list[str]) -> list[dict[str, Any]]:
    true, guessed, hits = (
        np.bincount(codes, minlength=len(names)).tolist()
        for codes in (truth, guesses[guesses != NO_ANSWER], truth[truth == guesses])
    )
    return [
        {
            "label": names[code],
            "notes": true[code],
            "precision": hits[code] / max(guessed[code], 1),
            "recall": hits[code] / max(true[code], 1),
            "f1": metrics.f1(hits[code], true[code], guessed[code]),
        }
        for code in sorted(range(len(names)), key=lambda code: -true[code])
        if true[code] or guessed[code]
    ]


def _by_stage(model: Model, truth: Array, correct: Array) -> list[dict[str, Any]]:
    """The accuracy on the diseases that each stage taught."""
    stages = []
    for number, stage in enumerate(snapshot_of(model).history.stages, 1):
        own = correct[
            np.isin(
                truth, [code for code, name in enumerate(model.learner.diseases) if name in stage.diseases]
            )
        ]
        accuracy = float(own.mean()) if len(own) else None
        stages.append(
            {"stage": number, "diseases": len(stage.diseases), "notes": len(own), "accuracy": accuracy}
        )
    return stages
