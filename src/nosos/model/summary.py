"""What a model knows, and what its file holds."""

from collections.abc import Iterator
from typing import Any

from nosos.model.training.snapshot import Snapshot


def summary(model: Snapshot) -> dict[str, Any]:
    counts = model.history.counts()
    return {
        "method": model.method,
        "settings": {name: value for name, value in model.choices.items() if name != "method"},
        "notes": model.history.notes,
        "diseases": [
            {"label": model.labels.spellings[name], "notes": counts[name]} for name in sorted(counts)
        ],
        "stages": list(_stages(model)),
        "notes_kept": model.learner.notes_kept,
        "patient_data": _patient_data(model),
        "exported": model.export is not None,
        "for_merging": model.export == "merging",
        "reading": model.reading,
        "codes": model.labels.codes and {"name": model.labels.codes.name, "codes": len(model.labels.codes)},
        "level": model.labels.level,
        "relabelled": model.labels.renamed,
        "forgotten_for_good": len(model.history.withdrawn),
        "older_rules": model.rules.are_older,
        "calibration": model.calibration and model.calibration.summary(),
    }


def _stages(model: Snapshot) -> Iterator[dict[str, Any]]:
    met: set[str] = set()
    for number, stage in enumerate(model.history.stages, 1):
        yield {
            "stage": number,
            "date": stage.date,
            "files": [name for _, name in stage.files],
            "notes": stage.notes,
            "diseases": [model.labels.spellings[name] for name in stage.diseases],
            "new_diseases": [model.labels.spellings[name] for name in stage.diseases if name not in met],
        } | ({"before": stage.before} if stage.before else {})
        met.update(stage.diseases)


def _patient_data(model: Snapshot) -> str:
    if model.export == "merging":
        return "No notes or fingerprints, but sums of each disease's words. Treat it as patient data."
    if model.export:
        return "No notes, sums or fingerprints. Its weights still show which words go with which disease."
    kept = model.learner.notes_kept
    return (
        f"{f'The text of {kept:,} notes' if kept else 'No text of any note'}, a fingerprint of every note, "
        "and what was learned from their words. Treat it as patient data."
    )
