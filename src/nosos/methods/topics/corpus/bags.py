"""Bags of words as sparse matrices, with a row a note and a column a word."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nosos.runtime.arrays import Array


def bags(notes: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    """How often each note has each word. Column -1 is no word."""
    known = columns >= 0
    places = notes[known].astype(np.int32), columns[known].astype(np.int32)
    return csr_array((np.ones(known.sum(), np.float32), places), shape)


def sum_by(groups: Array, count: int, rows: Any) -> Any:
    """The sum of each of `count` groups' rows, dense or sparse. A row of group -1 is left out."""
    return bags(np.arange(len(groups)), groups, (len(groups), count)).T.tocsr() @ rows


def with_values(matrix: csr_array, values: Array) -> csr_array:
    return csr_array((values.astype(np.float32, copy=False), matrix.indices, matrix.indptr), matrix.shape)


def presence(counts: csr_array) -> csr_array:
    return with_values(counts, np.ones(counts.nnz, np.float32))


def damped(counts: csr_array, word_weights: Array) -> csr_array:
    """`1 + log(count)`, times each word's weight."""
    return with_values(counts, (1 + np.log(counts.data)) * word_weights[counts.indices])


def divided(matrix: csr_array, row_sizes: Array) -> csr_array:
    return with_values(matrix, matrix.data / np.repeat(row_sizes, np.diff(matrix.indptr)))


def tf_idf(counts: csr_array, idf: Array) -> csr_array:
    """Each note at unit length."""
    values = damped(counts, idf)
    return divided(values, np.sqrt(with_values(values, values.data**2).sum(axis=1)))


def inverse_frequency(counts: csr_array) -> Array:
    return np.asarray(1 + np.log((1 + counts.shape[0]) / (1 + presence(counts).sum(axis=0))), np.float32)


def products_at(pattern: csr_array, mixtures: Array, topics: Array) -> Array:
    """`mixtures @ topics.T`, only at the words that each note has."""
    rows = np.repeat(np.arange(len(mixtures), dtype=np.int32), np.diff(pattern.indptr))
    products = np.empty(pattern.nnz, mixtures.dtype)
    for first in range(0, pattern.nnz, 4096):  # pieces that stay in the cache
        part = slice(first, first + 4096)
        pairs = mixtures.take(rows[part], axis=0), topics.take(pattern.indices[part], axis=0)
        np.einsum("ij,ij->i", *pairs, out=products[part])
    return products


def normalised(weights: Array, axis: int = 0) -> Array:
    return np.asarray(weights / weights.sum(axis=axis, keepdims=True))
