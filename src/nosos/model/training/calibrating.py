"""Calibrate a model's differential on records that it has not learned."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from nosos.model.inference.conformal import Calibration, notes_digest
from nosos.model.training.dataset import ALREADY_LEARNED, Dataset, only
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records


def calibrate(
    snapshot: Snapshot, datasets: Sequence[Dataset], coverage: float
) -> tuple[Snapshot, Counter[str]]:
    """The calibrated model, and the rows left out by reason."""
    predictor, left_out, digest = snapshot.predictor(), Counter[str](), 0

    def unseen() -> Iterator[Records]:
        nonlocal digest
        for dataset in datasets:
            for batch in dataset:
                digest = notes_digest(batch.texts, digest)
                yield only(batch, ~snapshot.has_learned(batch), left_out, ALREADY_LEARNED)
            left_out.update(dataset.left_out)

    calibration = Calibration.of(map(predictor.conformity, predictor.assess(unseen())), coverage)
    return replace(snapshot, calibration=replace(calibration, digest=digest)), left_out
