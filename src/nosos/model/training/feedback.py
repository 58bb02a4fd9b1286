"""Learn clinicians' final diagnoses as they come, a few records at a time, and take them back."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from xxhash import xxh3_128_hexdigest

from nosos.model.inference.conformal import Calibration, Scores
from nosos.model.training import learning
from nosos.model.training.cluster import Local
from nosos.model.training.dataset import Dataset
from nosos.model.training.forgetting import subtracted
from nosos.model.training.identity.fingerprints import LONG_BYTES, Fingerprints, normal_form
from nosos.model.training.identity.matching import named_records
from nosos.model.training.identity.pairing import UNPAIRED
from nosos.model.training.identity.salted import unsalted
from nosos.model.training.preprocessing import Selection
from nosos.model.training.reconciling import reconcile
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

SOURCE = "feedback"  # what a day's stage lists in place of a file


@dataclass(frozen=True)
class Previous:
    """How a record was held before some feedback. The model does not keep this, so the caller does."""

    labels: list[str]
    fields: dict[str, str]


@dataclass(frozen=True)
class Receipt:
    outcome: Literal["learned", "corrected", "skipped", "withdrawn"]
    previous: Previous | None  # None if the record was not held


def check_can_learn(snapshot: Snapshot) -> None:
    snapshot.check_can("learn from feedback")


def learn(snapshot: Snapshot, records: Records, solved: Snapshot) -> tuple[Snapshot, list[Receipt]]:
    """Add records to today's stage, or correct them. Of the rows of one record, the last counts.

    A calibration takes in their scores under `solved`, a recent snapshot, so that none need be solved here.
    """
    dataset, rows = _dataset(snapshot, records)
    read, history = Records.concatenate(dataset), snapshot.history
    held = unsalted(history.records, history.salts, snapshot.labels, dataset)
    found, _ = reconcile(dataset, held, history.withdrawn, history.next_source())

    receipts = [Receipt("skipped", _as_previous(records, row)) for row in range(len(records))]
    for row in rows[found.new].tolist():
        receipts[row] = Receipt("learned", None)
    for row in rows[found.withdrawn].tolist():
        receipts[row] = Receipt("withdrawn", None)
    replaced = found.replaced.as_learned(read.where(found.corrected))
    spelled = [tuple(snapshot.labels.spellings[key] for key in own) for own in replaced.diagnoses or ()]
    for place, row in enumerate(rows[found.corrected].tolist()):
        receipts[row] = Receipt("corrected", _as_previous(replace(replaced, diagnoses=spelled), place))
    if not (found.new | found.corrected).any():
        return snapshot, receipts

    calibration = _with_scores(snapshot.calibration, solved, read.where(found.new), 1)
    changed, _ = learning.learn(snapshot, [dataset], force=True, daily=True)
    return replace(changed, calibration=calibration), receipts


def undo(
    snapshot: Snapshot, records: Records, previous: list[Previous | None]
) -> tuple[Snapshot, list[bool]]:
    """Put records back as their receipts say that they were, and tell which ones that changed.

    A record that no longer has the diagnoses given is left alone, since someone has changed it since.
    """
    dataset, rows = _dataset(snapshot, records)
    given, history = dataset.survey.fingerprints, snapshot.history
    held = unsalted(history.records, history.salts, snapshot.labels, dataset)
    partners = named_records(given, held)
    standing = (partners != UNPAIRED) & (np.append(held.labels, np.uint64(0))[partners] == given.labels)
    was_new = standing & np.array([previous[row] is None for row in rows.tolist()])

    undone = np.zeros(len(records), bool)
    undone[rows[was_new]] = True
    if was_new.any():
        snapshot = _without(snapshot, dataset, was_new, held, partners[was_new])
    if earlier := {row: own for row in rows[standing].tolist() if (own := previous[row])}:
        names = set[str]().union(*(own.fields for own in earlier.values()))
        restored = replace(
            records.take([*earlier]),
            diagnoses=[tuple(own.labels) for own in earlier.values()],
            fields={name: [own.fields.get(name, "") for own in earlier.values()] for name in sorted(names)},
        )
        snapshot, receipts = learn(snapshot, restored, snapshot)
        undone[[*earlier]] = [receipt.outcome == "corrected" for receipt in receipts]
    return snapshot, undone.tolist()


def _without(
    snapshot: Snapshot, dataset: Dataset, chosen: Array, held: Fingerprints, places: Array
) -> Snapshot:
    """Unlike `forget`, this leaves a record's earlier versions in the model."""
    gone, staying = held[places], held[np.delete(np.arange(len(held)), places)]
    learner = subtracted(snapshot, [Selection(dataset, chosen, snapshot.sections, gone)], Local())
    changed = snapshot.changed(learner, snapshot.history.holding(staying, gone.source.tolist()))
    records = Records.concatenate(dataset).where(chosen)
    return replace(changed, calibration=_with_scores(snapshot.calibration, changed, records, -1))


def _dataset(snapshot: Snapshot, records: Records) -> tuple[Dataset, Array]:
    """The last row of each record, and where those rows stand."""
    check_can_learn(snapshot)
    kept, _ = snapshot.sections.keep(records.texts)
    for number, (text, labels) in enumerate(zip(kept, records.diagnoses or (), strict=True), 1):
        if not text.strip():
            raise NososError(f"Note {number} is empty, or has only sections that give the answer away.")
        if not labels or not all(map(snapshot.labels.key, labels)):
            raise NososError(f"Note {number} has a blank diagnosis.")
    records = replace(records, ids=_ids(records))
    keys = Fingerprints.of(records).keys("id", "patient", "date").tolist()
    rows = np.sort([*{key: row for row, key in enumerate(keys)}.values()])
    (dataset,) = snapshot.datasets(records.take(rows))
    dataset.source.name = SOURCE
    return dataset, rows


def _ids(records: Records) -> list[str]:
    """In a file, short texts match by chance. Here a match is a repeat, unless an id or patient differs.

    A long text is known without an id, and is left without, so that a later export's row is known to be it.
    """
    blank = [""] * len(records)
    rows = zip(map(normal_form, records.texts), records.ids or blank, records.patients or blank, strict=True)
    return [
        id if id or patient or len(text) >= LONG_BYTES else xxh3_128_hexdigest(text)
        for text, id, patient in rows
    ]


def _as_previous(records: Records, row: int) -> Previous:
    fields = {name: values[row] for name, values in records.fields.items() if values[row]}
    return Previous(list((records.diagnoses or [])[row]), fields)


def _with_scores(
    calibration: Calibration | None, scorer: Snapshot, records: Records, sign: int
) -> Calibration | None:
    """Add, or take out, the scores that a model which has not learned these records gives them."""
    if calibration and len(records):
        predictor = scorer.predictor()
        for assessment in predictor.assess([records]):
            values, weights = predictor.conformity(assessment)
            calibration = calibration.including(Scores(values, sign * weights))
    return calibration
