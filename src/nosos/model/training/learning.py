"""One stage of learning or forgetting, worked out without changing the model."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from nosos.methods.protocol import Additive
from nosos.model.training.dataset import ALREADY_LEARNED, Dataset
from nosos.model.training.history import Ledger, among
from nosos.model.training.identity import repeats
from nosos.model.training.preprocessing import Intake, fingerprints_of
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records
from nosos.notes.values import as_labels
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_disease_count
from nosos.runtime.progress import track


@dataclass(frozen=True)
class Lesson:
    """What a call to `learn` or `forget` did."""

    notes: int
    new_diseases: list[str]
    left_out: dict[str, int]  # rows, by reason
    sections_left_out: dict[str, int]  # by heading
    identical: int  # notes just like these that the model had before `learn`, or still has after `forget`
    spellings: dict[str, str] = field(repr=False)


def learn(model: Snapshot, lots: Sequence[Dataset], scheduler: str | None) -> tuple[Snapshot, Lesson]:
    model.check_can("learn on a cluster" if scheduler else "learn", additive=bool(scheduler))
    if scheduler:
        from nosos.model.training.cluster import summed
        from nosos.runtime.cluster import connected, in_order

        with connected(scheduler) as client:
            intakes = _intakes(model, lots, partial(in_order, client))
            added, intakes = summed(client, model.new_learner(), intakes)
        assert isinstance(model.learner, Additive)
        learner = model.learner.plus(added)
        check_disease_count(len(learner.diseases))
    else:
        intakes = _intakes(model, lots, map)
        batches = _batches(intakes, model.learner.diseases)
        first = next(batches, None)
        learner = model.learner.learn(chain([first], batches)) if first else model.learner
    stage, lesson = _account(model, intakes)
    return model.changed(learner, model.history + stage, lesson.spellings) if lesson.notes else model, lesson


def forget(model: Snapshot, lots: Sequence[Dataset]) -> tuple[Snapshot, Lesson]:
    model.check_can("forget")
    intakes = [Intake(lot, model.sections, model.reader) for lot in lots]
    gone = model.new_learner().learn(batch for intake in intakes for batch in intake)
    stage, lesson = _account(model, intakes)
    if strangers := int((~among(stage.notes, model.history.notes)).sum()):
        raise NososError(
            f"The model never learned {strangers:,} of these {lesson.notes:,} notes, so none is forgotten. "
            "Give each note with the text and the diagnosis that it was learned with."
        )
    assert isinstance(model.learner, Additive)
    ledger = model.history.without_notes(stage.notes)
    remaining = int(np.isin(ledger.notes, stage.notes).sum())
    return model.changed(model.learner.minus(gone), ledger), replace(lesson, identical=remaining)


def forget_disease(model: Snapshot, label: str) -> Snapshot:
    model.check_can("forget")
    if (disease := model.labels.key(*as_labels([label]))) not in model.labels.spellings:
        raise NososError(f"The model does not know {label!r}. Its info lists its diseases.")
    assert isinstance(model.learner, Additive)
    return model.changed(model.learner.without(disease), model.history.without_disease(disease))


def _intakes(
    model: Snapshot, lots: Sequence[Dataset], mapped: Callable[..., Iterable[Array]]
) -> list[Intake]:
    earlier = list(model.history.lots().values())
    if not earlier and len(lots) == 1:  # nothing can repeat, which saves a pass
        return [Intake(lots[0], model.sections, model.reader)]
    intakes = []
    for lot, notes in zip(
        lots, track(mapped(fingerprints_of, lots), "Reading files", len(lots)), strict=True
    ):
        skipped = repeats(notes, earlier)
        intakes.append(Intake(lot, model.sections, model.reader, skipped))
        earlier.append(notes[~among(notes, skipped)])
    return intakes


def _batches(intakes: Sequence[Intake], known: Iterable[str]) -> Iterator[Records]:
    diseases = set(known)
    for batch in track(
        (batch for intake in intakes for batch in intake),
        "Learning notes",
        size=lambda batch: len(batch.texts),
    ):
        diseases.update(batch.principal)
        check_disease_count(len(diseases))
        yield batch


def _account(model: Snapshot, intakes: Sequence[Intake]) -> tuple[Ledger, Lesson]:
    def total(name: str) -> Any:
        return sum((getattr(intake, name) for intake in intakes), Counter())

    counts, left_out = total("counts"), total("left_out")
    spellings = {key: label for intake in reversed(intakes) for key, label in intake.spellings.items()}
    if counts:
        share = sum(intake.with_terms for intake in intakes) / sum(intake.sampled for intake in intakes)
        stage = Ledger.of_stage((intake.account() for intake in intakes if intake.counts), counts, share)
    elif left_out[ALREADY_LEARNED]:
        stage = Ledger()
    else:
        reasons = "".join(f" {rows:,} left out: {reason}." for reason, rows in left_out.items())
        raise NososError(f"No row has both a note and a diagnosis.{reasons} Check --text and --label.")
    new = [spellings[disease] for disease in counts if disease not in model.labels.spellings]
    identical = int(np.isin(stage.notes, model.history.notes).sum())
    return stage, Lesson(
        counts.total(), new, dict(left_out), dict(total("sections_left_out")), identical, spellings
    )
