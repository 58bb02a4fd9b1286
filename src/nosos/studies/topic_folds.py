"""Labelled notes split for cross-validation, with each patient on one side."""

import warnings
from collections import Counter
from typing import NamedTuple

from sklearn.model_selection import StratifiedGroupKFold

from nosos.errors import NososError
from nosos.methods.protocol import Batch
from nosos.notes import Notes
from nosos.notes.labels import disease_key


class Fold(NamedTuple):
    train: Batch
    test: Batch


def usable(notes: Notes) -> tuple[Batch, list[str]]:
    """The rows with a text and a diagnosis, and whose they are. A note with no patient stands for its own."""
    rows = zip(notes.texts, map(disease_key, notes.labels or ()), notes.patients or notes.texts, strict=False)
    kept = [
        (text, disease, patient.strip() or text)
        for text, disease, patient in rows
        if text.strip() and disease
    ]
    if not kept:
        raise NososError(
            "No row has both a note and a diagnosis. Name their columns with --text and --label."
        )
    texts, diseases, patients = map(list, zip(*kept, strict=True))
    return Batch(texts, diseases), patients


def cross_validation(notes: Batch, patients: list[str], count: int, seed: int) -> list[Fold]:
    """Folds that each have about the same share of every disease."""
    if min(len(set(patients)), max(Counter(notes.diseases).values())) < count:
        raise NososError(
            f"There are too few patients or notes for {count} folds. Give more, or lower --folds."
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed % 2**32)
        numbers = {patient: number for number, patient in enumerate(dict.fromkeys(patients))}
        splits = list(
            splitter.split(notes.diseases, notes.diseases, [numbers[patient] for patient in patients])
        )
    return [
        Fold(*(Batch(*([column[row] for row in rows] for column in notes)) for rows in split))
        for split in splits
        if len(split[1])
    ]
