"""Labelled notes split for cross-validation, with each patient on one side."""

import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from nosos.notes.batch import Records
from nosos.runtime.errors import NososError
from nosos.studies.stages import Grouped


class Fold(NamedTuple):
    train: Records
    test: Records


def cross_validation(every: Grouped, count: int, seed: int) -> list[Fold]:
    """Folds that each have about the same share of every disease."""
    notes, _, patients = every
    if min(len(set(patients)), max(Counter(notes.principal).values(), default=0)) < count:
        raise NososError(
            f"There are too few patients or notes for {count} folds. Give more, or lower --folds."
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed % 2**32)
        numbers = {patient: number for number, patient in enumerate(dict.fromkeys(patients))}
        splits = list(
            splitter.split(notes.principal, notes.principal, [numbers[patient] for patient in patients])
        )
    sides = (np.isin(np.arange(len(patients)), test) for _, test in splits if len(test))
    return [Fold(notes.where((~tested).tolist()), notes.where(tested.tolist())) for tested in sides]
