"""One stage: reconcile each file with the history, add what is new, and take out what is corrected."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from nosos.methods.protocol import Additive, Coder, Method
from nosos.model.training.cluster import Local, workers
from nosos.model.training.dataset import ALREADY_LEARNED, DUPLICATE, Dataset
from nosos.model.training.fingerprints import Fingerprints
from nosos.model.training.forgetting import subtracted
from nosos.model.training.history import History
from nosos.model.training.preprocessing import ONLY_ANSWERS, Selection
from nosos.model.training.prequential import Review, check_labels
from nosos.model.training.reconciling import Reconciled, reconcile
from nosos.model.training.salted import unsalted
from nosos.model.training.sample import Sample
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records
from nosos.notes.labels import near_matches
from nosos.notes.leakage import leakage_warning, naming_their_diagnosis
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_disease_count

WITHDRAWN = "forgotten for good"
_UNUSED = {"diagnoses": "learns only each record's principal diagnosis", "fields": "does not use fields"}


@dataclass(frozen=True)
class Lesson:
    """What a call to `learn` did."""

    notes: int  # new records
    skipped: int  # records that it had learned before
    corrected: int  # records whose diagnoses or fields have changed
    new_diseases: list[str]
    before: dict[str, Any] | None  # how the model did on the new records before it learned them
    identical: int  # new records that are word for word like another patient's
    near_matches: dict[str, str]  # for a new disease, a known one that is spelled almost alike
    left_out: dict[str, int]  # rows, by reason
    sections_left_out: dict[str, int]  # by heading
    warnings: list[str] = field(default_factory=list)


def learn(
    snapshot: Snapshot,
    datasets: Sequence[Dataset],
    scheduler: str | None = None,
    force: bool = False,
    daily: bool = False,
) -> tuple[Snapshot, Lesson]:
    """With `daily`, a source joins the stage that a source of its name began today."""
    snapshot.check_can("learn on a cluster" if scheduler else "learn", additive=bool(scheduler))
    with workers(scheduler) as pool:
        datasets = pool.surveyed(datasets)
        files = _numbered(snapshot.history, datasets, daily)
        outcomes, held = _reconciled(snapshot, datasets, [number for number, _ in files])
        check_disease_count(len(set(snapshot.learner.diseases).union(*held.diagnoses.values())))
        pairs = list(zip(datasets, outcomes, strict=True))
        additions = [_addition(snapshot, dataset, own) for dataset, own in pairs]
        # Feedback is mostly of notes that the model got wrong, so its labels cannot be checked this way.
        learner, selections, review = _learned(snapshot, additions, pool, check=not force and not daily)
        if isinstance(learner, Additive):
            removals = [
                Selection(dataset, own.corrected, snapshot.sections, own.replaced) for dataset, own in pairs
            ]
            learner = subtracted(replace(snapshot, learner=learner), removals, pool)

    # A note with nothing left once its sections are out was not learned, so it is not held.
    blank = np.concatenate(
        [passed.blank[own.new[passed.chosen]] for passed, own in zip(selections, outcomes, strict=True)]
    )
    if blank.any():
        held = held[np.append(np.ones(len(held) - len(blank), bool), ~blank)]
    spellings = {key: label for dataset in reversed(datasets) for key, label in dataset.spellings.items()}
    lesson = _lesson(
        snapshot, set(learner.diseases), spellings, datasets, outcomes, selections, int(blank.sum())
    )
    lesson = replace(lesson, before=review.before())
    if not lesson.notes and not lesson.corrected:
        unchanged = held is snapshot.history.records
        return snapshot if unchanged else replace(
            snapshot, history=snapshot.history.changed(records=held)
        ), lesson
    touched = [number for number, _ in files] + [n for own in outcomes for n in own.replaced.source.tolist()]
    fresh = [file for file in files if file[0] >= snapshot.history.next_source()]
    history = snapshot.history.with_stage(fresh, lesson.before, review.summary(learner)).holding(
        held, touched
    )
    return snapshot.changed(learner, history, spellings).remembering(
        *(own.source.choices for own in datasets)
    ), lesson


def _addition(snapshot: Snapshot, dataset: Dataset, outcome: Reconciled) -> Selection:
    chosen = outcome.new | outcome.corrected
    return Selection(dataset, chosen, snapshot.sections, corrected=outcome.corrected[chosen])


def _learned(
    snapshot: Snapshot, selections: Sequence[Selection], pool: Local, check: bool
) -> tuple[Method, Sequence[Selection], Review]:
    """Sums are cheap, so they are added as the samples are drawn. Other methods train after the check."""
    learner, additive = snapshot.learner, isinstance(snapshot.learner, Additive)
    if additive:
        learner, selections = pool.learned(learner, selections)
    else:
        deque(chain.from_iterable(selections), 0)
    review = Review(snapshot, sum((selection.sample for selection in selections), Sample()))
    if check:
        review.check_labels()
        check_labels(sum((selection.corrections for selection in selections), Sample()).records)
    return learner if additive else pool.learned(learner, selections)[0], selections, review


def _numbered(history: History, datasets: Sequence[Dataset], daily: bool) -> list[tuple[int, str]]:
    names = enumerate((Path(dataset.source.name).name for dataset in datasets), history.next_source())
    return [((daily and history.todays_source(name)) or number, name) for number, name in names]


def _reconciled(
    snapshot: Snapshot, datasets: Sequence[Dataset], sources: Sequence[int]
) -> tuple[list[Reconciled], Fingerprints]:
    """Each file is set against the model and the files before it, so a later file corrects an earlier one."""
    history, outcomes = snapshot.history, []
    held = history.records
    for dataset, source in zip(datasets, sources, strict=True):
        held = unsalted(held, history.salts, snapshot.labels, dataset)
        outcome, held = reconcile(dataset, held, history.withdrawn, source)
        outcomes.append(outcome)
    return outcomes, held


def _lesson(
    snapshot: Snapshot,
    diseases: set[str],
    spellings: dict[str, str],
    datasets: Sequence[Dataset],
    outcomes: Sequence[Reconciled],
    selections: Sequence[Selection],
    blank: int,
) -> Lesson:
    new, corrected, withdrawn = (
        sum(int(getattr(outcome, name).sum()) for outcome in outcomes)
        for name in ("new", "corrected", "withdrawn")
    )
    repeated = sum(len(outcome.new) for outcome in outcomes) - new - corrected - withdrawn
    left_out = sum((dataset.left_out for dataset in datasets), Counter[str]())
    left_out += Counter({ALREADY_LEARNED: repeated, WITHDRAWN: withdrawn, ONLY_ANSWERS: blank})
    if not new - blank + corrected + repeated + withdrawn:
        reasons = "".join(f" {rows:,} left out: {reason}." for reason, rows in left_out.items())
        raise NososError(
            f"No row has both a note and a diagnosis.{reasons} Check the text and label columns."
        )
    added = diseases - snapshot.labels.spellings.keys()
    new_diseases = [
        label
        for dataset in datasets
        for key, label in dataset.spellings.items()
        if key in added and label == spellings[key]
    ]
    known = [label for key, label in snapshot.labels.spellings.items() if key in diseases]
    sample = sum((selection.sample for selection in selections), Sample()).records[:200]
    return Lesson(
        notes=new - blank,
        skipped=repeated + left_out[DUPLICATE],
        corrected=corrected,
        new_diseases=list(dict.fromkeys(new_diseases)),
        before=None,
        identical=sum(outcome.identical for outcome in outcomes),
        near_matches=near_matches(new_diseases, known),
        left_out=dict(left_out),
        sections_left_out=dict(sum((selection.headings for selection in selections), Counter[str]())),
        warnings=list(dict.fromkeys(_warnings(snapshot, datasets, sample, spellings, corrected))),
    )


def _warnings(
    snapshot: Snapshot,
    datasets: Sequence[Dataset],
    sample: Records,
    spellings: dict[str, str],
    corrected: int,
) -> Iterable[str]:
    for dataset in datasets:
        yield from dataset.source.remarks
        if joined := len(dataset.survey.joined):
            yield f"Records with a row for each of several diagnoses, which were joined: {joined:,}."
        if not isinstance(snapshot.learner, Coder):
            yield from (f"The method {snapshot.method} {_UNUSED[what]}." for what in sorted(dataset.unused))
    if corrected and not isinstance(snapshot.learner, Additive):
        yield f"The method {snapshot.method} learned the corrections, but cannot unlearn the old diagnoses."
    spelled = [[spellings[disease] for disease in own] for own in sample.diagnoses or ()]
    if warning := leakage_warning(sum(naming_their_diagnosis(sample.texts, spelled)), len(sample)):
        yield warning
