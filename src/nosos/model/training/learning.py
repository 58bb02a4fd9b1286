"""One stage: reconcile each file with the history, add what is new, and take out what is corrected."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from nosos.methods.protocol import Additive, Method
from nosos.model.training.cluster import Local, workers
from nosos.model.training.dataset import Dataset
from nosos.model.training.forgetting import subtracted
from nosos.model.training.history import History
from nosos.model.training.identity.fingerprints import Fingerprints
from nosos.model.training.identity.salted import unsalted
from nosos.model.training.lesson import Lesson, lesson_of
from nosos.model.training.preprocessing import Selection
from nosos.model.training.prequential import Review, check_labels
from nosos.model.training.reconciling import Reconciled, reconcile
from nosos.model.training.sample import Sample
from nosos.model.training.snapshot import Snapshot
from nosos.runtime.limits import check_disease_count


def learn(
    snapshot: Snapshot,
    datasets: Sequence[Dataset],
    scheduler: str | None = None,
    force: bool = False,
    daily: bool = False,
) -> tuple[Snapshot, Lesson]:
    """With `daily`, a source joins the stage that a source of its name began today, and is not scored."""
    snapshot.check_can("learn on a cluster" if scheduler else "learn", additive=bool(scheduler))
    with workers(scheduler) as pool:
        datasets = pool.surveyed(datasets)
        files = _numbered(snapshot.history, datasets, daily)
        outcomes, held = _reconciled(snapshot, datasets, [number for number, _ in files])
        check_disease_count(len(set(snapshot.learner.diseases).union(*held.diagnoses.values())))
        pairs = list(zip(datasets, outcomes, strict=True))
        additions = [_addition(snapshot, dataset, own) for dataset, own in pairs]
        # Feedback is mostly of notes that the model got wrong, so its labels cannot be checked this way.
        learner, selections, review = _learned(
            snapshot, additions, pool, check=not force and not daily, score=not daily
        )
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
    diseases, blanks = set(learner.diseases), int(blank.sum())
    lesson = lesson_of(snapshot, diseases, spellings, datasets, outcomes, selections, blanks, review.before())
    if not lesson.notes and not lesson.corrected:
        if held is not snapshot.history.records:  # known records have gained identifiers
            snapshot = replace(snapshot, history=snapshot.history.changed(records=held))
        return snapshot, lesson
    touched = [number for number, _ in files] + [n for own in outcomes for n in own.replaced.source.tolist()]
    fresh = [file for file in files if file[0] >= snapshot.history.next_source()]
    history = snapshot.history.with_stage(fresh, lesson.before, review.summary(learner))
    snapshot = snapshot.changed(learner, history.holding(held, touched), spellings)
    return snapshot.remembering(*(dataset.source.choices for dataset in datasets)), lesson


def _addition(snapshot: Snapshot, dataset: Dataset, outcome: Reconciled) -> Selection:
    chosen = outcome.new | outcome.corrected
    return Selection(dataset, chosen, snapshot.sections, outcome.completed, outcome.corrected[chosen])


def _learned(
    snapshot: Snapshot, selections: Sequence[Selection], pool: Local, check: bool, score: bool
) -> tuple[Method, Sequence[Selection], Review]:
    """Sums are cheap, so they are added as the samples are drawn. Other methods train after the check."""
    learner, additive = snapshot.learner, isinstance(snapshot.learner, Additive)
    if additive:
        learner, selections = pool.learned(learner, selections)
    else:
        deque(chain.from_iterable(selections), 0)
    review = Review(snapshot, sum((selection.sample for selection in selections if score), Sample()))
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
