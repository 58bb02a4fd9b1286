"""The scores that `evaluate` and `validate` share. docs/validation.md describes each field."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from nosos.analysis import metrics
from nosos.analysis.answers import Answers
from nosos.analysis.gaps import scores_by_group
from nosos.analysis.metrics import NO_ANSWER
from nosos.analysis.outcomes import Outcomes
from nosos.model.training.dataset import Dataset
from nosos.notes import omissions
from nosos.notes.leakage import leakage_warning
from nosos.runtime.arrays import Array
from nosos.runtime.wording import counted, listed

_FREQUENCIES = {"0": 0, "1-5": 5, "6+": np.inf}  # with the most learned notes of each
_MOST_WEAK = 5


def scores_of(
    outcomes: Outcomes, datasets: Sequence[Dataset], left_out: Counter[str], known: Sequence[str]
) -> dict[str, Any]:
    """`known` are the keys of the diseases that the model has learned."""
    answers, known_numbers = outcomes.answers, outcomes.numbers(known)
    labels = [disease.label for disease in outcomes.diseases]
    correct, confidence = answers.right_within(1), outcomes["confidence"]
    diseases = _by_disease(outcomes)
    unknown = answers.true.diseases[outcomes["true_learned_notes"] == 0]
    scores = {
        "files": [dataset.source.name for dataset in datasets],
        "notes": len(answers),
        **_headline(answers, outcomes.several),
        "ece": metrics.calibration_error(confidence, correct),
        "diseases": diseases,
        "weakest": _weakest(diseases, float(answers.found.mean())),
        "not_tested": [labels[one] for one in known_numbers[~np.isin(known_numbers, answers.true.diseases)]],
        "stages": [],
        "confusions": _confusions(answers, labels),
        "groups": scores_by_group(outcomes),
        "levels": list(_by_level(outcomes)),
        "by_learned_notes": list(_by_learned_notes(outcomes)),
        "unknown_diseases": [labels[number] for number in dict.fromkeys(unknown.tolist())],
        "uncertain": int(outcomes["uncertain"].sum()),
        "already_learned": 0,
        "share_naming_diagnosis": outcomes.counts["naming"] / outcomes.counts["sampled"],
        "left_out": dict(left_out),
        "sections_left_out": outcomes.counts["sections"],
        "reliability": [
            {"confidence": stated, "accuracy": right, "notes": size}
            for stated, right, size in metrics.reliability(confidence, correct)
        ],
        "accuracy_by_coverage": [
            {"coverage": share, "accuracy": right}
            for share, right in metrics.accuracy_by_coverage(confidence, correct)
        ],
    }
    return scores | {"warnings": list(dict.fromkeys(_warnings(scores, outcomes, datasets)))}


def main_score(scores: dict[str, Any]) -> str:
    """The score on which groups are compared."""
    return "map" if "map" in scores else "accuracy"


def _headline(answers: Answers, several: bool) -> dict[str, Any]:
    right = {"accuracy": answers.right_within(1), "top3_accuracy": answers.right_within(3)}
    found = {
        name: (float(own.mean()), metrics.proportion_interval(int(own.sum()), len(own)))
        for name, own in right.items()
    }
    if several:
        found["map"] = metrics.mean_with_interval(answers.average_precision)
        notes, diseases = np.concatenate([answers.true, answers.selected], axis=1)
        hits = np.append(answers.found, np.zeros(len(answers.selected.notes)))
        found["macro_f1"] = metrics.set_f1_with_interval(notes, diseases, hits)
        found["micro_f1"] = metrics.set_f1_with_interval(notes, np.zeros_like(diseases), hits)
    else:
        pairs = answers.true.diseases, answers.first
        found["macro_f1"] = metrics.macro_f1(*pairs), metrics.macro_f1_interval(*pairs)
    intervals = {name: interval for name, (_, interval) in found.items()}
    return {name: score for name, (score, _) in found.items()} | {"intervals": intervals}


def _tallies(answers: Answers, true: Array, selected: Array, size: int) -> Iterator[tuple[int, int, int]]:
    """The hits, true diagnoses and selected ones of each class, given the class of each diagnosis."""
    counts = (np.bincount(own, minlength=size).tolist() for own in (true[answers.found], true, selected))
    return zip(*counts, strict=True)


def _precision_recall_f1(hits: int, true: int, selected: int) -> dict[str, float]:
    f1 = metrics.f1(hits, true, selected)
    return {"precision": hits / max(selected, 1), "recall": hits / max(true, 1), "f1": f1}


def _by_disease(outcomes: Outcomes) -> list[dict[str, Any]]:
    answers, diseases = outcomes.answers, outcomes.diseases
    tallies = _tallies(answers, answers.true.diseases, answers.selected.diseases, len(diseases))
    rows = [
        {"label": disease.label}
        | ({"title": disease.title} if disease.title else {})
        | {"notes": true, "suggested": selected, **_precision_recall_f1(hits, true, selected)}
        | {"recall_interval": metrics.proportion_interval(hits, true)}
        for disease, (hits, true, selected) in zip(diseases, tallies, strict=True)
        if true or selected
    ]
    return sorted(rows, key=lambda row: (-row["notes"], row["label"]))


def _weakest(diseases: list[dict[str, Any]], recall: float) -> list[str]:
    """Of those with a recall below the overall one, the lowest by its upper bound, which few notes raise."""
    below = [row for row in diseases if row["notes"] and row["recall"] < recall]
    most = min(_MOST_WEAK, 1 + sum(row["notes"] > 0 for row in diseases) // 4)
    return [row["label"] for row in sorted(below, key=lambda row: row["recall_interval"][1])[:most]]


def _confusions(answers: Answers, labels: list[str]) -> list[dict[str, Any]]:
    """Diagnoses that were missed where the first suggestion was wrong."""
    notes, diseases = answers.true
    wrong = (~answers.right_within(1) & (answers.first != NO_ANSWER))[notes] & ~answers.found
    pairs = Counter(zip(diseases[wrong].tolist(), answers.first[notes[wrong]].tolist(), strict=True))
    return [
        {"label": labels[true], "taken_for": labels[guess], "notes": count}
        for (true, guess), count in pairs.most_common(10)
    ]


def _by_level(outcomes: Outcomes) -> Iterator[dict[str, Any]]:
    """With every code cut to each level of the table, down to the deepest that the notes have."""
    if (codes := outcomes.codes) is None:
        return
    labels = [disease.label for disease in outcomes.diseases]
    recorded = np.unique(outcomes.answers.true.diseases).tolist()
    for level in codes.levels:
        ancestors = [codes.at_level(label, level) for label in labels]
        keys = {label: codes.key(label) for label in set(ancestors)}
        answers = outcomes.answers.merged(np.unique([keys[own] for own in ancestors], return_inverse=True)[1])
        yield {"level": level, "diseases": len(np.unique(answers.true.diseases))} | _headline(
            answers, outcomes.several
        )
        if all(ancestors[number] == labels[number] for number in recorded):
            return


def _by_learned_notes(outcomes: Outcomes) -> Iterator[dict[str, Any]]:
    answers = outcomes.answers
    true, selected = (
        np.searchsorted([*_FREQUENCIES.values()], outcomes[f"{side}_learned_notes"])
        for side in ("true", "selected")
    )
    for place, (name, tally) in enumerate(
        zip(_FREQUENCIES, _tallies(answers, true, selected, len(_FREQUENCIES)), strict=True)
    ):
        if (own := true == place).any():
            yield {
                "learned_notes": name,
                "diseases": len(np.unique(answers.true.diseases[own])),
                "diagnoses": int(own.sum()),
                "found": tally[0],
                "suggested": tally[2],
                **_precision_recall_f1(*tally),
            }


def _warnings(scores: dict[str, Any], outcomes: Outcomes, datasets: Sequence[Dataset]) -> Iterable[str]:
    yield from omissions.rows_left_out(scores["left_out"])
    yield from omissions.sections_left_out(scores["sections_left_out"])
    for dataset in datasets:
        yield from dataset.source.remarks
    if outcomes.counts["secondary"] or any("diagnoses" in dataset.unused for dataset in datasets):
        yield "The model gives one diagnosis a note, so only each note's principal diagnosis is scored."
    if unknown := scores["unknown_diseases"]:
        if outcomes.codes is None:
            yield f"Counted as misses, since the model never learned them: {listed(unknown)}."
        else:
            yield (
                f"The model has no note for {counted(len(unknown), 'diagnosis', 'diagnoses')}, and can find "
                f"them only through its code table: {listed(unknown)}."
            )
    for name, groups in scores["groups"].items():
        if len(groups) == 1:
            yield f"All scored notes have one {name} ({groups[0]['value']}), so no groups can be compared."
    if warning := leakage_warning(outcomes.counts["naming"], outcomes.counts["sampled"]):
        yield warning
