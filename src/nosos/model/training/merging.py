"""Join models that were learned apart."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from nosos.methods.protocol import Additive
from nosos.model.labels import Labels
from nosos.model.training.history import History
from nosos.model.training.identity.matching import named_records, repeated_records
from nosos.model.training.identity.pairing import UNPAIRED
from nosos.model.training.relabelling import renaming
from nosos.model.training.snapshot import Snapshot
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_disease_count


def merge(models: Iterable[Snapshot], names: Sequence[str] | None = None) -> Snapshot:
    """The model that one learner would be after all their notes. `names` are for error messages.

    A model that another holds whole is counted once. Any other shared record is refused, since sums
    cannot be taken apart without their notes.
    """
    models = [replace(model, export=None) if model.export == "merging" else model for model in models]
    if not models:
        raise NososError("Give at least one model to merge.")
    named = list(zip(names or [f"model {n + 1}" for n in range(len(models))], models, strict=True))
    for name, model in named:
        model.check_can("be merged")
        _check_alike(*named[0], name, model)
    labels = _shared_labels(models)
    kept: list[tuple[str, Snapshot]] = []
    for name, model in ((name, _labelled(model, labels)) for name, model in named):
        for other_name, other in named:
            _check_not_withdrawn(name, model.history, other_name, other.history)
        if not any(model.history.within(other.history) for _, other in kept):
            kept = [entry for entry in kept if not entry[1].history.within(model.history)]
            for other_name, other in kept:
                _check_apart(name, model.history, other_name, other.history)
            kept.append((name, model))
    check_disease_count(len({disease for _, model in kept for disease in model.learner.diseases}))
    newest = min((model for _, model in kept), key=lambda model: model.rules.are_older)
    merged = reduce(_added, (_reading_as(newest, model) for _, model in kept))
    history = merged.history.withdrawing(*(model.history.withdrawn for model in models))
    return replace(merged, history=history, calibration=None)


def _added(first: Snapshot, second: Snapshot) -> Snapshot:
    assert isinstance(first.learner, Additive)
    merged = first.changed(
        first.learner.plus(second.learner), first.history + second.history, second.labels.spellings
    )
    return replace(merged, other_rules=first.other_rules | second.other_rules).remembering(second.reading)


def _reading_as(newest: Snapshot, model: Snapshot) -> Snapshot:
    """The model with the newest one's rules. Its records remember their own, to be forgotten by them."""
    rules, own, records = newest.rules, model.rules, model.history.records
    if rules.digest == own.digest:
        return model
    digests = np.where(records.rules == 0, np.uint64(own.digest), records.rules)
    assert isinstance(newest.learner, Additive)
    return replace(
        model,
        sections=rules.sections,
        reader=rules.reader,
        learner=newest.learner.blank().plus(model.learner),
        history=model.history.changed(records=replace(records, rules=digests)),
        reading={name: value for name, value in model.reading.items() if name != "markup"},
        other_rules=model.other_rules | {own.digest: own},
    )


def _shared_labels(models: Sequence[Snapshot]) -> Labels:
    """Every model's renamings, and for each disease the key and spelling of the first model that has it."""
    labels = replace(models[0].labels, spellings={}, renamed={})
    for model in models:
        for old, new in model.labels.renamed.items():
            if labels.standard_key(other := labels.renamed.setdefault(old, new)) != labels.standard_key(new):
                raise NososError(
                    f"One model relabels {old!r} as {other!r}, and another as {new!r}. Relabel one again."
                )
    if chained := [new for new in labels.renamed.values() if labels.standard_key(new) in labels.renamed]:
        raise NososError(
            f"One model relabels {chained[0]!r}, and another uses that name. Relabel the other too."
        )
    for model in models:
        labels = replace(labels, spellings=dict(_resolved(model, labels).values()) | labels.spellings)
    return labels


def _resolved(model: Snapshot, labels: Labels) -> dict[str, tuple[str, str]]:
    """Each disease's key and spelling under the shared labels, if they know or rename it, or else its own."""
    resolved = {key: labels.resolve(spelling) for key, spelling in model.labels.spellings.items()}
    return {
        key: (new, spelling) if new in labels.spellings or spelling != own else (key, own)
        for (key, (new, spelling)), own in zip(resolved.items(), model.labels.spellings.values(), strict=True)
    }


def _labelled(model: Snapshot, labels: Labels) -> Snapshot:
    keys = {old: new for old, (new, _) in _resolved(model, labels).items()}
    return renaming(
        replace(model, labels=replace(model.labels, renamed=labels.renamed)), keys, labels.spellings
    )


def _check_alike(first_name: str, first: Snapshot, name: str, model: Snapshot) -> None:
    ours, theirs = first.choices, model.choices
    differences = [f"{key} ({ours[key]} and {theirs[key]})" for key in ours if ours[key] != theirs[key]]
    if (first.labels.codes, first.labels.level) != (model.labels.codes, model.labels.level):
        differences.append("their code table or level")
    if not first.reader.has_choices_of(model.reader):
        differences.append("their lexicon or tagger")
    if differences:
        raise NososError(
            f"{first_name} and {name} differ in {', '.join(differences)}. Learn them with the same settings."
        )


def _check_not_withdrawn(name: str, history: History, other_name: str, other: History) -> None:
    if len(other.withdrawn) and history.records is not other.records:
        records = history.records[history.records.identified | history.records.long]
        blind = replace(records, labels=np.zeros_like(records.labels))
        if count := int((named_records(blind, other.withdrawn) != UNPAIRED).sum()):
            raise NososError(
                f"{name} holds {count:,} of the records that {other_name} has forgotten for good. "
                "Forget them there too."
            )


def _check_apart(name: str, history: History, other_name: str, other: History) -> None:
    for number, stage in enumerate(history.stages, 1):
        partners = repeated_records(history.records[stage.rows_in(history.records)], other.records)
        shared = other.records[partners[partners != UNPAIRED]]
        for other_number, theirs in enumerate(other.stages, 1):
            if theirs.rows_in(shared).any() or stage.versions.keys() & theirs.versions.keys():
                raise NososError(
                    f"Stage {number} of {name}{stage.named_files} and stage {other_number} of {other_name}"
                    f"{theirs.named_files} share records, which would count twice. Merge each hospital's own "
                    "latest model into a new file, or let one forget those records."
                )
