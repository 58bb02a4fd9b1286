"""All that the default learner knows of its notes. They are whole numbers, so any order gives the same."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Self

import msgspec
import numpy as np

from nosos.methods.closed_form import schema
from nosos.methods.closed_form.batch_sums import ALL_NOTES, disease_pairs, feature_sums, field_counts, places
from nosos.methods.closed_form.packing import packed_sparse, unpacked_sparse
from nosos.methods.closed_form.sketch import BUCKETS, bucket_of, gram_of, sign_of, triangle_of
from nosos.methods.closed_form.sparse_sums import Cells, SparseSums
from nosos.runtime.arrays import Array, State
from nosos.runtime.limits import check_disease_count, check_field_value_count
from nosos.text.features import Vectors


@dataclass(frozen=True)
class Sums:
    diseases: list[str]  # sorted
    note_count: int
    notes: Array  # of each disease
    # By feature and disease, the notes that have both and the sum of the feature's values.
    # The column for all notes has the sum of their squares instead.
    features: SparseSums
    together: SparseSums  # by two different diseases, the notes that have both
    values: list[tuple[str, str]]  # each field and the key of one of its values, sorted
    value_names: dict[str, str]  # by key, for categories
    fields: SparseSums  # by value and disease, the notes that have both
    gram: Array  # of the sketch
    encoded: Array  # by disease, the sums of the encoder's features, of which there may be none
    encoded_gram: Array

    @classmethod
    def of(
        cls,
        vectors: Vectors,
        diagnoses: Sequence[tuple[str, ...]],
        fields: Mapping[str, Sequence[str]],
        encoded: Array,
    ) -> Self:
        labels = list(chain.from_iterable(diagnoses))
        names, count = sorted(set(labels)), len(diagnoses)
        check_disease_count(len(names))
        # One item for each diagnosis of each note, in order of disease.
        notes = np.repeat(np.arange(count), np.fromiter(map(len, diagnoses), np.int64, count))
        indexes, notes = np.divmod(np.sort(places(labels, names) * count + notes), count)
        by_disease = np.zeros((len(names), encoded.shape[1]), np.int64)
        np.add.at(by_disease, indexes, encoded[notes].astype(np.int64))
        return cls(
            names,
            count,
            np.bincount(indexes),
            feature_sums(vectors, notes, indexes),
            disease_pairs(notes, indexes),
            *field_counts(fields, notes, indexes),
            gram_of(*vectors),
            by_disease,
            triangle_of(encoded.T @ encoded),
        )

    def plus(self, other: "Sums", sign: int = 1) -> "Sums":
        names, values = sorted({*self.diseases, *other.diseases}), sorted({*self.values, *other.values})
        check_disease_count(len(names))
        check_field_value_count(values)
        mine, theirs = places(self.diseases, names), places(other.diseases, names)
        combine = np.add if sign > 0 else np.subtract

        def by_disease(own: Array, others: Array) -> Array:
            rows = np.zeros((len(names), *own.shape[1:]), np.int64)
            rows[mine] = own
            rows[theirs] += sign * others
            return rows

        def table(own: SparseSums, others: SparseSums) -> SparseSums:
            return own.plus(_columns(mine), others, _columns(theirs), sign)

        total = Sums(
            names,
            self.note_count + sign * other.note_count,
            by_disease(self.notes, other.notes),
            table(self.features, other.features),
            table(self.together.moved(mine), other.together.moved(theirs)),
            values,
            dict(sorted((other.value_names | self.value_names).items())),
            table(*(part.fields.moved(places(part.values, values)) for part in (self, other))),
            combine(self.gram, other.gram),
            by_disease(self.encoded, other.encoded),
            combine(self.encoded_gram, other.encoded_gram),
        )
        return total if sign > 0 else total._keeping(total.notes > 0)

    def without(self, disease: str) -> "Sums":
        """Only the disease's mean can leave the sums over all notes. The spread about that mean stays.

        If any of its notes has another disease too, they all stay in those sums, as notes without this one.
        """
        index = self.diseases.index(disease)
        others, notes = np.arange(len(self.notes)) != index, int(self.notes[index])
        if index in self.together.cells().rows:
            return self._keeping(others)
        sketch, encoded = np.zeros(BUCKETS), self.encoded[index]
        for cells in self.features.blocks():
            own = cells.where(cells.columns == index + 1)
            sketch += np.bincount(bucket_of(own.rows), sign_of(own.rows) * own.sums, BUCKETS)
        return replace(
            self,
            note_count=self.note_count - notes,
            features=self.features.changed(lambda cells: _less_column(cells, index + 1)),
            fields=self.fields.changed(lambda cells: _less_column(cells, index + 1)),
            gram=self.gram - triangle_of(np.outer(sketch, sketch / notes)),
            encoded_gram=self.encoded_gram - triangle_of(np.outer(encoded, encoded / notes)),
        )._keeping(others)

    def renamed(self, names: Mapping[str, str]) -> "Sums":
        new = [names.get(disease, disease) for disease in self.diseases]
        return self._moved(sorted(set(new)), places(new, sorted(set(new))))

    def without_rare_names(self, least_notes: int) -> "Sums":
        cells = self.fields.cells()
        return replace(
            self, value_names=self._names_of(cells.counts[cells.columns == ALL_NOTES] >= least_notes)
        )

    def _names_of(self, values: Array) -> dict[str, str]:
        keys = {key for _, key in compress(self.values, values)}
        return {key: name for key, name in self.value_names.items() if key in keys}

    def _keeping(self, kept: Array) -> "Sums":
        """Of these diseases, and of the features and values that they have."""
        rest = self._moved(list(compress(self.diseases, kept)), np.where(kept, np.cumsum(kept) - 1, -1))
        fields = rest.fields.changed(_with_a_disease)
        used = np.isin(np.arange(len(self.values)), fields.cells().rows)
        return replace(
            rest,
            features=rest.features if kept.all() else rest.features.changed(_with_a_disease),
            values=list(compress(self.values, used)),
            value_names=self._names_of(used),
            fields=fields.moved(np.where(used, np.cumsum(used) - 1, -1)),
        )

    def _moved(self, names: list[str], indexes: Array) -> "Sums":
        """With each disease at its index among these names, or dropped for -1."""

        def by_disease(own: Array) -> Array:
            rows = np.zeros((len(names), *own.shape[1:]), np.int64)
            np.add.at(rows, indexes[indexes >= 0], own[indexes >= 0])
            return rows

        return replace(
            self,
            diseases=names,
            notes=by_disease(self.notes),
            features=self.features.moved(columns=_columns(indexes)),
            together=self.together.moved(indexes, _columns(indexes)),
            fields=self.fields.moved(columns=_columns(indexes)),
            encoded=by_disease(self.encoded),
        )

    def state(self) -> State:
        tensors = (
            np.array([self.note_count]),
            self.notes,
            self.features.data,
            self.together.data,
            np.frombuffer(msgspec.json.encode([self.values, self.value_names]), np.uint8),
            self.fields.data,
            packed_sparse(self.gram),
            self.encoded,
            packed_sparse(self.encoded_gram),
        )
        return State({}, dict(zip(schema.SUMS, tensors, strict=True)))

    @classmethod
    def restore(cls, state: State, diseases: list[str]) -> Self:
        tensors = (state.tensors[name] for name in schema.SUMS)
        note_count, notes, features, together, values, fields, gram, encoded, encoded_gram = tensors
        return cls(
            diseases,
            int(note_count[0]),
            notes,
            SparseSums(features),
            SparseSums(together),
            *msgspec.json.decode(values.tobytes(), type=tuple[list[tuple[str, str]], dict[str, str]]),
            SparseSums(fields),
            unpacked_sparse(gram, BUCKETS * (BUCKETS + 1) // 2),
            encoded,
            unpacked_sparse(encoded_gram, encoded.shape[1] * (encoded.shape[1] + 1) // 2),
        )


def added(parts: Iterable[Sums]) -> Sums | None:
    """Adds parts of like size first, so that the work stays in proportion to the input."""
    stack: list[Sums] = []
    for part in parts:
        while stack and len(stack[-1].features.data) <= 2 * len(part.features.data):
            part = stack.pop().plus(part)
        stack.append(part)
    while len(stack) > 1:
        stack.append(stack.pop().plus(stack.pop()))
    return stack[0] if stack else None


def _columns(indexes: Array) -> Array:
    """Where each column of a table goes, when each disease goes to its index."""
    return np.append(ALL_NOTES, np.where(indexes < 0, -1, indexes + 1))


def _less_column(cells: Cells, column: int) -> Cells:
    """With one disease's notes taken out of the column for all notes."""
    own, counts, sums = cells.where(cells.columns == column), cells.counts.copy(), cells.sums.copy()
    totals = np.searchsorted(cells.keys, own.keys - column)
    counts[totals] -= own.counts
    sums[totals] -= (own.sums / own.counts * own.sums).astype(np.int64)
    return Cells(cells.keys, counts, np.maximum(sums, 0)).where((counts > 0) & (cells.columns != column))


def _with_a_disease(cells: Cells) -> Cells:
    return cells.where((cells.columns != ALL_NOTES) | (np.diff(cells.rows, append=-1) == 0))
