"""Calibrate a model's differential on records that it has not learned."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nosos.model.inference.conformal import calibration, conformity
from nosos.model.training.dataset import ALREADY_LEARNED, Dataset, only
from nosos.model.training.snapshot import Snapshot


def calibrate(
    snapshot: Snapshot, datasets: Sequence[Dataset], coverage: float
) -> tuple[Snapshot, Counter[str]]:
    """The calibrated model, and the rows left out by reason."""
    predictor, left_out, scores = snapshot.predictor(), Counter[str](), [np.empty(0)]
    for dataset in datasets:
        unseen = (only(batch, ~snapshot.has_learned(batch), left_out, ALREADY_LEARNED) for batch in dataset)
        for part in predictor.assess(unseen):
            scores.append(
                conformity(part.probabilities, np.where(part.answered, predictor.truth(part.records), -1))
            )
        left_out += dataset.left_out
    return replace(snapshot, calibration=calibration(np.concatenate(scores), coverage)), left_out
