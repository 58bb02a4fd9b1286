"""One stage of learning or forgetting, worked out without changing the model."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from nosos.methods.protocol import Additive, Batch, Method
from nosos.model.training.history import Ledger, among
from nosos.model.training.identity import repeats
from nosos.model.training.preprocessing import REPEATED, Intake, Lot, fingerprints_of
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_disease_count
from nosos.runtime.progress import track

if TYPE_CHECKING:
    from nosos.model.model import Model


@dataclass(frozen=True)
class Lesson:
    """What a call to `learn` or `forget` did."""

    notes: int
    new_diseases: list[str]
    left_out: dict[str, int]  # rows, by reason
    sections_left_out: dict[str, int]  # by heading
    identical: int  # notes just like these that the model had before `learn`, or still has after `forget`
    spellings: dict[str, str] = field(repr=False)


class _NothingNew(Exception):
    """Stops a method before it trains on an empty stage."""


def teach(model: "Model", lots: Sequence[Lot], scheduler: str | None) -> tuple[Method, Ledger, Lesson]:
    """The learner after these lots, and the ledger of their stage."""
    if scheduler:
        from nosos.model.training.cluster import connected, in_order, summed

        with connected(scheduler) as client:
            intakes = _intakes(model, lots, partial(in_order, client))
            stage, intakes = summed(client, blank(model), intakes)
        assert isinstance(model.learner, Additive)
        learner = model.learner.plus(stage)
        check_disease_count(len(learner.diseases))
    else:
        intakes = _intakes(model, lots, map)
        try:
            learner = model.learner.learn(_batches(intakes, model.learner.diseases))
        except _NothingNew:
            learner = model.learner
    return learner, *_account(model, intakes)


def unteach(model: "Model", lots: Sequence[Lot]) -> tuple[Method, Ledger, Lesson]:
    """The learner and the ledger without these lots."""
    intakes = [Intake(lot, model.sections, model.reader) for lot in lots]
    gone = blank(model).learn(batch for intake in intakes for batch in intake)
    stage, lesson = _account(model, intakes)
    if strangers := int((~among(stage.notes, model.ledger.notes)).sum()):
        raise NososError(
            f"The model never learned {strangers:,} of these {lesson.notes:,} notes, so none is forgotten. "
            "Give each note with the text and the diagnosis that it was learned with."
        )
    assert isinstance(model.learner, Additive)
    ledger = model.ledger.without_notes(stage.notes)
    remaining = int(np.isin(ledger.notes, stage.notes).sum())
    return model.learner.minus(gone), ledger, replace(lesson, identical=remaining)


def blank(model: "Model") -> Method:
    return type(model.learner)(model.settings, model.reader)


def _intakes(model: "Model", lots: Sequence[Lot], mapped: Callable[..., Iterable[Array]]) -> list[Intake]:
    earlier = list(model.ledger.lots().values())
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


def _batches(intakes: Sequence[Intake], known: Iterable[str]) -> Iterator[Batch]:
    diseases = set(known)
    for batch in track(
        (batch for intake in intakes for batch in intake),
        "Learning notes",
        size=lambda batch: len(batch.texts),
    ):
        diseases.update(batch.diseases)
        check_disease_count(len(diseases))
        yield batch
    if not any(intake.counts for intake in intakes):
        raise _NothingNew


def _account(model: "Model", intakes: Sequence[Intake]) -> tuple[Ledger, Lesson]:
    def total(name: str) -> Any:
        return sum((getattr(intake, name) for intake in intakes), Counter())

    counts, left_out = total("counts"), total("left_out")
    spellings = {key: label for intake in reversed(intakes) for key, label in intake.spellings.items()}
    if counts:
        share = sum(intake.with_terms for intake in intakes) / sum(intake.sampled for intake in intakes)
        stage = Ledger.of_stage((intake.account() for intake in intakes if intake.counts), counts, share)
    elif left_out[REPEATED]:
        stage = Ledger()
    else:
        reasons = "".join(f" {rows:,} left out: {reason}." for reason, rows in left_out.items())
        raise NososError(f"No row has both a note and a diagnosis.{reasons} Check --text and --label.")
    new = [spellings[disease] for disease in counts if disease not in model.spellings]
    identical = int(np.isin(stage.notes, model.ledger.notes).sum())
    return stage, Lesson(
        counts.total(), new, dict(left_out), dict(total("sections_left_out")), identical, spellings
    )
