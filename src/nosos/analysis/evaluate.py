"""How well a model does on labelled notes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from nosos.analysis.frames import as_frame, library_for
from nosos.analysis.grouping import as_names, columns_to_read
from nosos.analysis.outcomes import Outcomes
from nosos.analysis.scores import scores_of
from nosos.model import Model, snapshot_of
from nosos.model.inference.conformal import notes_digest
from nosos.model.training.dataset import Dataset
from nosos.model.training.history import Stage
from nosos.model.training.identity.matching import named_records
from nosos.model.training.identity.pairing import UNPAIRED
from nosos.model.training.identity.salted import unsalted
from nosos.model.training.snapshot import Snapshot
from nosos.runtime.errors import NososError
from nosos.runtime.progress import track


def evaluate(
    model: Model,
    notes: Any,
    labels: Any = None,
    *,
    by: str | Iterable[str] = (),
    frame: bool | str = False,
    **options: Any,
) -> Any:
    """What `nosos evaluate --json` prints. A disease that the model never learned counts as a miss.

    `by` names columns to group the notes by. With `frame`, the result is a data frame with a row for all
    notes and one for each group. `options` are those of `open_notes`.
    """
    snapshot, by = snapshot_of(model), as_names(by)
    predictor, learned_notes = snapshot.predictor(), snapshot.history.counts()
    options["extra"] = columns_to_read(by, notes, labels)
    datasets = snapshot.datasets(notes, labels, **options)
    outcomes, digest = Outcomes(snapshot.labels, datasets, predictor.several, by), 0
    batches = track((batch for dataset in datasets for batch in dataset), "Evaluating notes", size=len)
    for part in predictor.assess(batches):
        outcomes.add(predictor, part, learned_notes)
        if snapshot.calibration:
            digest = notes_digest(part.records.texts, digest)
    if not len(outcomes):
        raise NososError("No row has both a note and a diagnosis. Check the text and label columns.")
    left_out = sum((dataset.left_out for dataset in datasets), Counter[str]())
    scores = scores_of(outcomes, datasets, left_out, snapshot.learner.diseases)
    learned = sum(_already_learned(snapshot, dataset) for dataset in datasets)
    scores.update(stages=list(_by_stage(outcomes, snapshot.history.stages)), already_learned=learned)
    if learned:
        scores["warnings"].insert(
            0, f"The model has learned {learned:,} of these notes, so the scores flatter it."
        )
    if snapshot.calibration:
        scores["differential"] = {
            "stated_coverage": snapshot.calibration.coverage,
            "coverage": float(outcomes["covered"].mean()),
            "mean_size": float(outcomes["sizes"].mean()),
        }
        if digest == snapshot.calibration.digest:
            scores["warnings"].append(
                "The differential was calibrated on these notes, so they do not test its coverage."
            )
    return as_frame(scores, library_for(frame, notes)) if frame else scores


def _already_learned(snapshot: Snapshot, dataset: Dataset) -> int:
    """A long note flatters the model under any id. A short one may well be another patient's."""
    rows, history = dataset.survey.fingerprints, snapshot.history
    held = unsalted(history.records, history.salts, snapshot.labels, dataset)
    return int(((named_records(rows, held) != UNPAIRED) | (rows.long & np.isin(rows.text, held.text))).sum())


def _by_stage(outcomes: Outcomes, stages: Iterable[Stage]) -> Iterator[dict[str, Any]]:
    """The accuracy on the diseases that each stage taught."""
    answers = outcomes.answers
    correct = answers.right_within(1)
    for number, stage in enumerate(stages, 1):
        own = correct[
            answers.by_note(np.isin(answers.true.diseases, outcomes.numbers([*stage.diseases]))) > 0
        ]
        accuracy = float(own.mean()) if len(own) else None
        yield {"stage": number, "diseases": len(stage.diseases), "notes": len(own), "accuracy": accuracy}
