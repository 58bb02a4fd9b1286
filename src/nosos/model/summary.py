"""What a model knows, and what its file holds."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nosos.model.model import Model


def summary(model: "Model") -> dict[str, Any]:
    counts = model.ledger.counts()
    return {
        "method": model.method,
        "settings": {name: value for name, value in model.choices.items() if name != "method"},
        "notes": counts.total(),
        "diseases": [{"label": model.spellings[name], "notes": counts[name]} for name in sorted(counts)],
        "stages": list(_stages(model)),
        "notes_kept": model.learner.notes_kept,
        "patient_data": _patient_data(model),
        "exported": model.exported,
        "calibration": model.calibration and asdict(model.calibration),
    }


def _stages(model: "Model") -> Iterator[dict[str, Any]]:
    met: set[str] = set()
    for number, stage in enumerate(model.ledger.stages, 1):
        yield {
            "stage": number,
            "date": stage.date,
            "files": [name for _, name in stage.lots],
            "notes": sum(stage.notes.values()),
            "diseases": [model.spellings[name] for name in stage.notes],
            "new_diseases": [model.spellings[name] for name in stage.notes if name not in met],
        }
        met.update(stage.notes)


def _patient_data(model: "Model") -> str:
    if model.exported:
        return "No notes, sums or fingerprints. Its weights still show which words go with which disease."
    kept = model.learner.notes_kept
    return (
        f"{f'The text of {kept:,} notes' if kept else 'No text of any note'}, a fingerprint of every note, "
        "and what was learned from their words. Treat it as patient data."
    )
