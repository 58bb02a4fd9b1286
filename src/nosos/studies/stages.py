"""Labelled notes split into the tasks that a study learns, one a stage: by disease, or by a column."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from nosos.notes.batch import Records
from nosos.notes.labels import disease_key
from nosos.runtime.errors import NososError

DISEASES_PER_STAGE = 4  # as in the E²MC paper
DEFAULT_MAX_STAGES = 10
MAX_STAGES = 100


class Grouped(NamedTuple):
    """Notes, and what puts each in a stage: its disease, or its value in a column."""

    notes: Records
    groups: list[str]
    patients: list[str]

    def among(self, groups: Sequence[str]) -> Records:
        wanted = set(groups)
        return self.notes.where([group in wanted for group in self.groups])

    def rows(self, chosen: Sequence[bool]) -> "Grouped":
        groups, patients = (list(compress(column, chosen)) for column in (self.groups, self.patients))
        return Grouped(self.notes.where(chosen), groups, patients)


class Task(NamedTuple):
    """The training and test notes of one stage, and the diseases or column values that they cover."""

    groups: list[str]
    train: Records
    test: Records


def grouped(notes: Records, spellings: dict[str, str]) -> Grouped:
    """The complete rows, grouped by their extra column if they have one. Adds to `spellings`."""
    labels = notes.principal
    diseases = list(map(disease_key, labels))
    for disease, label in zip(diseases, labels, strict=True):
        spellings.setdefault(disease, label.strip())
    groups = [value.strip() for value in next(iter(notes.extra.values()), diseases)]
    owners = zip(notes.patients or notes.texts, notes.texts, strict=True)
    every = Grouped(
        Records.of(notes.texts, diseases),
        groups,
        [(patient.strip() or text).strip() for patient, text in owners],
    )
    return every.rows([all(map(str.strip, row)) for row in zip(notes.texts, diseases, groups, strict=True)])


def train_test_split(every: Grouped) -> tuple[Grouped, Grouped]:
    """Every fifth patient of each group is for testing, from its second on. No patient is on both sides."""
    is_tested: dict[str, bool] = {}
    turns = Counter[str]()
    for row in np.random.default_rng(0).permutation(len(every.groups)):
        if (patient := every.patients[row]) not in is_tested:
            turns[every.groups[row]] += 1
            is_tested[patient] = turns[every.groups[row]] % 5 == 2
    tested = [is_tested[patient] for patient in every.patients]
    return every.rows([not test for test in tested]), every.rows(tested)


def random_tasks(train: Grouped, test: Grouped, count: int | None, seed: int) -> list[Task]:
    """Class-incremental tasks: the diseases are shuffled, then split evenly."""
    diseases = sorted(set(train.groups))
    usual = min(DEFAULT_MAX_STAGES, max(2, -(-len(set(diseases) & set(test.groups)) // DISEASES_PER_STAGE)))
    order = [diseases[place] for place in np.random.default_rng(seed).permutation(len(diseases))]
    return _partition(train, test, order, count or usual)


def ordered_tasks(train: Grouped, test: Grouped, count: int | None) -> list[Task]:
    """A stage for each value, as they first appear in the file. Fewer stages each take several."""
    order = list(dict.fromkeys(train.groups))
    return _partition(train, test, order, count)


def _partition(train: Grouped, test: Grouped, order: list[str], count: int | None) -> list[Task]:
    """A group with no test note could not be scored alone, so it goes with the one before it."""
    testable = set(test.groups)
    tested = [place for place, group in enumerate(order) if group in testable]
    count = count or len(tested)
    if count > MAX_STAGES:
        raise NososError(
            f"That makes {count:,} stages, over the limit of {MAX_STAGES}. Set the stages option lower."
        )
    if not 2 <= count <= len(tested):
        raise NososError(
            f"Cannot make {max(count, 2)} stages: {len(tested)} diseases or values have test notes. "
            "Give more notes, or ask for fewer stages."
        )
    firsts = [tested[places[0]] for places in np.array_split(np.arange(len(tested)), count)]
    stages = [order[first:stop] for first, stop in pairwise([0, *firsts[1:], len(order)])]
    return [Task(groups, train.among(groups), test.among(groups)) for groups in stages]
