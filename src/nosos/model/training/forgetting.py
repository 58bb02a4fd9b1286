"""Take records, or a whole disease, out of a model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from nosos.methods.protocol import Additive, Method
from nosos.model.training.cluster import Local
from nosos.model.training.dataset import Dataset
from nosos.model.training.identity.addenda import earlier_versions, with_earlier_texts
from nosos.model.training.identity.fingerprints import Fingerprints
from nosos.model.training.identity.matching import named_records, without_restarted_ids
from nosos.model.training.identity.pairing import UNPAIRED
from nosos.model.training.identity.salted import unsalted
from nosos.model.training.preprocessing import ONLY_ANSWERS, Selection
from nosos.model.training.rules import Rules
from nosos.model.training.snapshot import Snapshot
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.runtime.wording import listed

_MOST_SEARCHED_WITH_SALTS = 200  # rows, since each of their beginnings is tried with each disease


@dataclass(frozen=True)
class Forgotten:
    """What a call to `forget` did."""

    notes: int
    not_held: list[str]  # the rows that the model did not hold, as "id 17" or "row 3"
    identical: int  # other patients' records with the same text, which it still holds
    files: dict[str, int]  # the forgotten records, by the file that first brought them
    left_out: dict[str, int]  # rows, by reason


def forget(
    snapshot: Snapshot, datasets: Sequence[Dataset], for_good: bool = False
) -> tuple[Snapshot, Forgotten]:
    """The datasets keep their records that have no diagnosis, since an id and a text name a record too."""
    snapshot.check_can("forget")
    history, left_out = snapshot.history, Counter[str]()
    held, removals, not_held = history.records, list[Selection](), list[str]()
    unexpected = list[str]()
    for dataset in datasets:
        held, found, missing = _find(snapshot, dataset, held)
        removals += found
        missing = _with_text_to_learn(snapshot, dataset, missing, left_out)
        not_held += _row_names(dataset, missing)
        # In a file that was learned from, a row with no diagnosis was left out, so its absence is no mistake.
        labelled = dataset.survey.fingerprints.labels != 0
        unexpected += _row_names(dataset, missing & labelled if labelled.any() else missing)
        left_out += dataset.left_out
    gone = Fingerprints.concatenate([removal.held for removal in removals if removal.held is not None])
    _check_held(snapshot, gone, held, unexpected if len(gone) else not_held, for_good)

    history = history.holding(held, gone.source.tolist()).changed(forgotten=history.forgotten + len(gone))
    if for_good:
        history = history.withdrawing(Fingerprints.concatenate([history.withdrawn, _barred(gone, datasets)]))
    identical = int(np.isin(held.text, gone.text).sum())
    done = Forgotten(len(gone), not_held, identical, _by_file(snapshot, gone), dict(+left_out))
    if not len(gone):
        return replace(snapshot, history=history), done
    return snapshot.changed(subtracted(snapshot, removals, Local()), history), done


def forget_disease(snapshot: Snapshot, label: str) -> Snapshot:
    snapshot.check_can("forget")
    if (disease := snapshot.labels.key(label)) not in snapshot.labels.spellings:
        raise NososError(f"The model does not know {label!r}. Its info lists its diseases.")
    assert isinstance(snapshot.learner, Additive)
    return snapshot.changed(snapshot.learner.without(disease), snapshot.history.relabelled({disease: None}))


def subtracted(snapshot: Snapshot, removals: Sequence[Selection], pool: Local) -> Method:
    """The snapshot's learner, less the sums of these records as they were learned."""
    learner = cast(Additive, snapshot.learner)
    for digest, rules in {0: snapshot.rules, **snapshot.other_rules}.items():
        if own := [part for removal in removals if (part := _read_by(digest, rules, removal)).chosen.any()]:
            gone, _ = pool.learned(type(snapshot.learner)(snapshot.settings, rules.reader), own)
            learner = learner.minus(gone) if gone.diseases else learner
    return cast(Method, learner)


def _read_by(digest: int, rules: Rules, removal: Selection) -> Selection:
    assert removal.held is not None
    own, chosen = removal.held.rules == np.uint64(digest), removal.chosen.copy()
    chosen[removal.chosen] = own
    return Selection(removal.batches, chosen, rules.sections, removal.held[own])


def _find(
    snapshot: Snapshot, dataset: Dataset, held: Fingerprints
) -> tuple[Fingerprints, list[Selection], Array]:
    """The records that stay, those to take out, and whether each of the dataset's records was not found."""
    rows, history = dataset.survey.fingerprints, snapshot.history
    held = unsalted(held, history.salts, snapshot.labels, dataset)
    partners = named_records(rows, held)
    found = partners != UNPAIRED
    gone, held = held[partners[found]], _without(held, partners[found])
    _check_unambiguous(dataset, found, gone, held)

    # A record that gained an addendum between exports is held under its earlier text, or under both.
    if held.salted.any() and (~found).sum() <= _MOST_SEARCHED_WITH_SALTS:
        held = unsalted(held, history.salts, snapshot.labels, map(with_earlier_texts, dataset.rows(~found)))
    searched = ~found | (rows.id != 0) | (rows.identified & rows.long)
    versions = earlier_versions(dataset, searched, without_restarted_ids(held, dataset.survey.probes))
    removals = [
        Selection(dataset, found, snapshot.sections, gone),
        Selection(
            [versions.records], np.ones(len(versions.rows), bool), snapshot.sections, held[versions.partners]
        ),
    ]
    return _without(held, versions.partners), removals, ~found & ~np.isin(np.arange(len(rows)), versions.rows)


def _barred(gone: Fingerprints, datasets: Sequence[Dataset]) -> Fingerprints:
    """What later files must not bring: each record as it was held and, if that says more, as it was named."""
    named = Fingerprints.concatenate([dataset.survey.fingerprints for dataset in datasets])
    named = named[named.identified | (named.long & ~np.isin(named.text, gone.text))]
    return Fingerprints.concatenate([named, gone[gone.identified | ~np.isin(gone.text, named.text)]])


def _by_file(snapshot: Snapshot, gone: Fingerprints) -> dict[str, int]:
    names = dict(file for stage in snapshot.history.stages for file in stage.files)
    return dict(Counter(map(names.__getitem__, gone.source.tolist())))


def _with_text_to_learn(
    snapshot: Snapshot, dataset: Dataset, missing: Array, left_out: Counter[str]
) -> Array:
    """The missing rows, but for those of which nothing remains once sections are left out."""
    for _ in (selection := Selection(dataset, missing.copy(), snapshot.sections)):
        pass
    left_out[ONLY_ANSWERS] += int(selection.blank.sum())
    missing[missing] = ~selection.blank
    return missing


def _check_unambiguous(dataset: Dataset, found: Array, gone: Fingerprints, staying: Fingerprints) -> None:
    """A row with no id or patient must not choose between patients whose notes are the same."""
    unnamed = ~dataset.survey.fingerprints.identified[found] & gone.identified
    if unnamed.any():
        rivals = staying[staying.identified].keys("labels")
        doubtful = found.copy()
        doubtful[found] = unnamed & np.isin(gone.keys("labels"), rivals)
        if doubtful.any():
            raise NososError(
                f"Several patients have the same note as {listed(_row_names(dataset, doubtful))}, so nothing "
                "is forgotten. Add the id or the patient column that they were learned with."
            )


def _check_held(
    snapshot: Snapshot, gone: Fingerprints, staying: Fingerprints, not_held: list[str], for_good: bool
) -> None:
    """A row that is not held is a mistake, unless it can have been forgotten already."""
    if not len(gone) and not not_held:
        raise NososError("No row has a note to forget. Check the text column.")
    undoes_a_file = not np.isin(gone.source, staying.source).all()
    if (
        not not_held
        or undoes_a_file
        or ((len(gone) or for_good) and len(not_held) <= snapshot.history.forgotten)
    ):
        return
    elsewhere = any(not stage.files for stage in snapshot.history.stages)
    raise NososError(
        f"The model never learned {len(not_held):,} of these {len(gone) + len(not_held):,} notes, or has "
        f"forgotten them already: {listed(not_held)}. So nothing is forgotten. Give each note with the text, "
        "id and patient that it was learned with."
        + " Notes that came in an export for merging can be forgotten only by their hospital."
        * elsewhere
    )


def _without(held: Fingerprints, rows: Array) -> Fingerprints:
    return held[np.delete(np.arange(len(held)), rows)] if len(rows) else held


def _row_names(dataset: Dataset, chosen: Array) -> list[str]:
    return [
        f"{'row' if records.numbered else 'id'} {id[:40]}" if id else "a row with no id"
        for records in dataset.rows(chosen)
        for id in records.ids or ()
    ]
