"""What a model knows, and what its file holds."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from nosos.model.training.snapshot import Snapshot


def summary(model: Snapshot) -> dict[str, Any]:
    counts = model.history.counts()
    return {
        "method": model.method,
        "settings": {name: value for name, value in model.choices.items() if name != "method"},
        "notes": counts.total(),
        "diseases": [
            {"label": model.labels.spellings[name], "notes": counts[name]} for name in sorted(counts)
        ],
        "stages": list(_stages(model)),
        "notes_kept": model.learner.notes_kept,
        "patient_data": _patient_data(model),
        "exported": model.exported,
        "calibration": model.calibration and asdict(model.calibration),
    }


def _stages(model: Snapshot) -> Iterator[dict[str, Any]]:
    met: set[str] = set()
    for number, stage in enumerate(model.history.stages, 1):
        yield {
            "stage": number,
            "date": stage.date,
            "files": [name for _, name in stage.lots],
            "notes": sum(stage.notes.values()),
            "diseases": [model.labels.spellings[name] for name in stage.notes],
            "new_diseases": [model.labels.spellings[name] for name in stage.notes if name not in met],
        }
        met.update(stage.notes)


def _patient_data(model: Snapshot) -> str:
    if model.exported:
        return "No notes, sums or fingerprints. Its weights still show which words go with which disease."
    kept = model.learner.notes_kept
    return (
        f"{f'The text of {kept:,} notes' if kept else 'No text of any note'}, a fingerprint of every note, "
        "and what was learned from their words. Treat it as patient data."
    )
