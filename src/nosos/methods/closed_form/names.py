"""What the names and the code table say of each column: a learned disease, or else a row of the table."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nosos.codes import CodeTable
from nosos.entities.reader import Reader
from nosos.methods.closed_form.fields import SEXES
from nosos.methods.closed_form.reading import read_features
from nosos.methods.closed_form.titles import Titles
from nosos.runtime.arrays import Array
from nosos.text.features import FORM_MASK, PAIR, TOKEN

PAIR_WEIGHT = 0.35
STEM_WEIGHT = 0.6
_ASIDE = re.compile(r"[(（][^()（）]*[)）]|[\[【]([^\[\]【】]*)[\]】]")


class _Read(NamedTuple):
    """Some titles: the owner of each, and which title has which feature."""

    owners: Array
    titles: Array
    features: Array


def rows_of(diseases: Sequence[str], table: CodeTable | None, or_ancestor: bool = False) -> Array:
    """Each disease's row in the table, or -1."""
    rows = map(table.nearest if or_ancestor else table.find, diseases) if table else [None] * len(diseases)
    return np.array([-1 if row is None else row for row in rows])


def sexes_of(rows: Array, table: CodeTable | None) -> Array:
    """For each column, the only one in `SEXES` that can have it. `rows` are those of the learned diseases."""
    listed = np.array([*(SEXES.index(entry.sex) for entry in table or ()), 0], np.uint8)
    return np.append(listed[rows], listed[:-1])


def titles_of(
    diseases: Sequence[str], table: CodeTable | None, reader: Reader, known: Array, frequency: Array
) -> Titles:
    """So many notes have each of the `known` features. An unlisted disease's name is its title."""
    rows = rows_of(diseases, table)
    unlisted = np.flatnonzero(rows < 0).tolist()
    parts = [_read([(column, form) for column in unlisted for form in _forms(diseases[column])], reader)]
    if table:
        listed, columns = _read_table(table, reader), _columns(table, rows)
        kept = (columns[listed.owners] >= 0)[listed.titles]
        titles = listed.titles[kept] + len(parts[0].owners)
        parts.append(_Read(np.maximum(columns[listed.owners], 0), titles, listed.features[kept]))
    owners, titles, contents = map(np.concatenate, zip(*parts, strict=True))
    features, places, counts = np.unique(contents, return_inverse=True, return_counts=True)
    form = features & FORM_MASK
    weights = np.log((len(owners) + 20) / counts)
    weights *= np.where(form == PAIR, PAIR_WEIGHT, np.where(form == TOKEN, 1, STEM_WEIGHT))
    found = np.searchsorted(known, features)
    notes = np.append(frequency, 0)[found] * (np.append(known, 0)[found] == features)
    # An export keeps these counts, and must not tell what only one note had.
    return Titles.of(features, weights, np.where(notes > 1, notes, 0), owners, titles, places)


def _forms(name: str) -> Iterator[str]:
    """As in ICD, words in round brackets may be absent, and those in square ones are other names."""
    yield _ASIDE.sub(" ", name) if _ASIDE.search(name) else name
    for others in _ASIDE.findall(name):
        yield from filter(None, others.split("/"))


def _read(titles: list[tuple[int, str]], reader: Reader) -> _Read:
    features, _, bounds = read_features([text for _, text in titles], reader).vectors
    owners = np.array([owner for owner, _ in titles], np.int64)
    return _Read(owners, np.repeat(np.arange(len(titles)), np.diff(bounds)), features)


@lru_cache(1)
def _read_table(table: CodeTable, reader: Reader) -> _Read:
    names = ((row, name) for row, entry in enumerate(table) for name in (entry.name, *entry.terms) if name)
    return _read([(row, form) for row, name in names for form in _forms(name)], reader)


def _columns(table: CodeTable, rows: Array) -> Array:
    """The column that each row's titles speak for, or -1."""
    offered, counted_as = table.suggestible.copy(), table.counted_as
    offered[counted_as[counted_as != np.arange(len(table))]] = True  # a category with no name has its codes'
    columns = np.where(offered, len(rows) + np.arange(len(table)), -1)
    columns[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    return columns[counted_as]
