"""Join models that were learned apart."""

from collections.abc import Iterable, Sequence
from copy import copy

import numpy as np

from nosos.methods.protocol import Additive
from nosos.model.model import Model
from nosos.model.training.history import Ledger
from nosos.model.training.identity import repeats
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_disease_count


def merge(models: Iterable[Model], names: Sequence[str] | None = None) -> Model:
    """The model that one learner would be after all their notes. `names` are for error messages.

    A model that another holds whole is counted once. Any other shared stage is refused, since sums
    cannot be taken apart without their notes.
    """
    models = list(models)
    if not models:
        raise NososError("Give at least one model to merge.")
    named = list(zip(names or [f"model {n + 1}" for n in range(len(models))], models, strict=True))
    for name, model in named:
        model.check_can("be merged")
        _check_alike(*named[0], name, model)
    kept: list[tuple[str, Model]] = []
    for name, model in named:
        if not any(model.ledger.within(other.ledger) for _, other in kept):
            kept = [entry for entry in kept if not entry[1].ledger.within(model.ledger)] + [(name, model)]
    merged = copy(kept[0][1])
    merged.calibration = None
    for name, model in kept[1:]:
        _check_apart(name, model.ledger, merged.ledger)
        _check_apart(f"a model before {name}", merged.ledger, model.ledger)
        check_disease_count(len(merged.spellings | model.spellings))
        assert isinstance(merged.learner, Additive)
        merged.become(merged.learner.plus(model.learner), merged.ledger + model.ledger, model.spellings)
    return merged


def _check_alike(first_name: str, first: Model, name: str, model: Model) -> None:
    ours, theirs = first.choices, model.choices
    differences = [f"{key} ({ours[key]} and {theirs[key]})" for key in ours if ours[key] != theirs[key]]
    lists = [(own.reader.digest, own.sections.state().facts["headings"]) for own in (first, model)]
    if lists[0] != lists[1]:
        differences.append("their lexicon, tagger, cues or headings")
    if differences:
        raise NososError(
            f"{first_name} and {name} differ in {', '.join(differences)}. Learn them with the same settings."
        )


def _check_apart(name: str, ledger: Ledger, other: Ledger) -> None:
    lots, others = ledger.lots(), other.lots()
    suspects = set(ledger.columns["lots"][np.isin(ledger.notes, other.notes)].tolist())
    for number, stage in enumerate(ledger.stages, 1):
        for mark, file in stage.lots:
            if mark in others or (mark in suspects and len(repeats(lots[mark], list(others.values())))):
                raise NososError(
                    f"Stage {number} of {name} ({file}) has notes of another model, which would count twice. "
                    "Merge each hospital's own latest model into a new file, or let one forget those notes."
                )
