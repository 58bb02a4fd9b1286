"""Join models that were learned apart."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from nosos.methods.protocol import Additive
from nosos.model.training.history import Ledger
from nosos.model.training.identity import repeats
from nosos.model.training.snapshot import Snapshot
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_disease_count


def merge(models: Iterable[Snapshot], names: Sequence[str] | None = None) -> Snapshot:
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
    kept: list[tuple[str, Snapshot]] = []
    for name, model in named:
        if not any(model.history.within(other.history) for _, other in kept):
            kept = [entry for entry in kept if not entry[1].history.within(model.history)] + [(name, model)]
    merged = replace(kept[0][1], calibration=None)
    for name, model in kept[1:]:
        _check_apart(name, model.history, merged.history)
        _check_apart(f"a model before {name}", merged.history, model.history)
        check_disease_count(len(merged.labels.spellings | model.labels.spellings))
        assert isinstance(merged.learner, Additive)
        merged = merged.changed(
            merged.learner.plus(model.learner), merged.history + model.history, model.labels.spellings
        )
    return merged


def _check_alike(first_name: str, first: Snapshot, name: str, model: Snapshot) -> None:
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
