"""What each column of an assessment is called: its key, its label, and its code and title."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from nosos.codes import CodeTable, Entry
from nosos.runtime.arrays import Array


def _spelled(form: str, spell: Callable[[str], str], entry: Entry) -> str:
    return form.format(code=spell(entry.code), name=entry.name)


# The ways in which people's files spell an entry of a code table.
_FORMS = ("{code}", "{name}", "{code} {name}", "{name} ({code})", "ICD10:{code}", "ICD10:{code} {name}")
_CODE_SPELLINGS: tuple[Callable[[str], str], ...] = (str, str.lower, lambda code: code.replace(".", ""))
_STYLES = [partial(_spelled, form, spell) for form in _FORMS for spell in _CODE_SPELLINGS]


class Name(NamedTuple):
    label: str
    code: str  # "" if the table lacks the label
    title: str
    unlearned: bool


class Names:
    """Looks up only what is asked for, so that one answer costs the same with any size of table."""

    def __init__(self, keys: Sequence[str], labels: Sequence[str], codes: CodeTable | None) -> None:
        self._keys, self._labels, self._codes = keys, labels, codes
        self._found: dict[int, Name] = {}

    def __getitem__(self, column: int) -> Name:
        if column not in self._found:
            entry, unlearned = self._entry(column), column >= len(self._keys)
            label = self._style(entry) if unlearned else self._labels[column]
            self._found[column] = Name(label, entry.code, entry.name, unlearned)
        return self._found[column]

    def labels(self, columns: Array) -> list[str]:
        if self._codes is not None:
            return [self[column].label for column in columns.tolist()]
        labels: list[str] = self._label_array[columns].tolist()
        return labels

    def key(self, column: int) -> str:
        if column < len(self._keys) or self._codes is None:
            return self._keys[column]
        return self._codes.key_of(column - len(self._keys))

    def columns(self, keys: Iterable[str]) -> Array:
        """The column of each disease, or -1 if it is neither learned nor in the table."""
        keys = list(keys)
        found = {key: self._column(key) for key in set(keys)}
        return np.fromiter(map(found.__getitem__, keys), np.intp, len(keys))

    def _column(self, key: str) -> int:
        if (column := self._learned.get(key)) is not None:
            return column
        row = None if self._codes is None else self._codes.find(key)
        return -1 if row is None else len(self._keys) + row

    def _entry(self, column: int) -> Entry:
        if self._codes is None:
            return Entry("", "")
        row = self._codes.find(self._keys[column]) if column < len(self._keys) else column - len(self._keys)
        return Entry("", "") if row is None else self._codes[row]

    @cached_property
    def _style(self) -> Callable[[Entry], str]:
        """An unlearned code is spelled as most of a sample of the learned ones are."""
        sample = range(0, len(self._keys), len(self._keys) // 10 + 1)
        pairs = [(self._entry(column), self._labels[column]) for column in sample]
        return max(_STYLES, key=lambda style: sum(style(entry) == label for entry, label in pairs))

    @cached_property
    def _learned(self) -> dict[str, int]:
        return {key: column for column, key in enumerate(self._keys)}

    @cached_property
    def _label_array(self) -> Array:
        return np.array(self._labels, object)
