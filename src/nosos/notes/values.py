"""Notes and labels as they are passed in Python: lists, arrays or columns, with some values missing."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from nosos.notes.cells import as_cells, identifiers
from nosos.notes.diagnoses import distinct
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_note_lengths


def as_texts(values: Iterable[Any]) -> list[str]:
    texts = [value if type(value) is str else _as_text(value, "note") for value in _column(values, "notes")]
    check_note_lengths(texts)
    return texts


def as_labels(values: Iterable[Any]) -> list[str]:
    return [value if type(value) is str else _as_text(value, "label") for value in _column(values, "labels")]


def as_diagnoses(values: Iterable[Any]) -> list[tuple[str, ...]]:
    """Each value is one label or a list of them. A string is never split."""
    alone = cache(lambda label: distinct([label]))
    return [
        alone(value) if type(value) is str else _as_diagnoses(value) for value in _column(values, "labels")
    ]


def as_identifiers(values: Iterable[Any]) -> list[str]:
    """Ids or patients, spelled as they are when read from a file."""
    return identifiers(as_cells(_column(values, "ids")))


def _as_diagnoses(value: Any) -> tuple[str, ...]:
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        return distinct([_as_text(value, "label")])
    labels = as_labels(value)
    return distinct(sorted(labels) if isinstance(value, set | frozenset) else labels)


def _column(values: Iterable[Any], noun: str) -> Iterable[Any]:
    # Iterating over a string, a dict or a data frame would give letters, keys or column names.
    if (
        isinstance(values, str | bytes | dict)
        or not isinstance(values, Iterable)
        or hasattr(values, "columns")
    ):
        raise NososError(f"The {noun} must be a list or a single column, not {type(values).__name__}.")
    return values


def _as_text(value: Any, noun: str) -> str:
    if value is None or type(value).__name__ == "NAType":
        return ""
    if isinstance(value, float | np.floating) and np.isnan(value):
        return ""
    if isinstance(value, str) or (noun == "label" and isinstance(value, int | float | np.number | np.bool_)):
        return str(int(value) if isinstance(value, float | np.floating) and value.is_integer() else value)
    raise NososError(f"A {noun} is {type(value).__name__}, not text. Convert it first.")
