"""Notes as bags of words. A finding that is denied, or a relative's, is a word of its own."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nosos.entities.entity import ASSERTIONS, FAMILY, NEGATED
from nosos.entities.reader import Reader
from nosos.runtime.arrays import Array
from nosos.text.tokens import tokenize

# Saved vocabularies are spelled with these, so they are fixed.
_PREFIXES = {NEGATED: "no ", FAMILY: "family: "}
_CHARACTERS_AT_ONCE = 8_000_000


class Reading(NamedTuple):
    """The words of some notes, in order. Word `i` is `spellings[codes[i]]`, in the note `notes[i]`."""

    spellings: list[str]
    codes: Array
    notes: Array
    starts: Array
    ends: Array

    def columns(self, index: Mapping[str, int]) -> Array:
        """Each word's place in a vocabulary, or -1."""
        return np.array([index.get(word, -1) for word in self.spellings], np.int32)[self.codes]


class WordReader:
    def __init__(self, reader: Reader, max_tokens: int | None) -> None:
        self._reader, self._max_tokens = reader, max_tokens

    def read(self, texts: Sequence[str]) -> Reading:
        tokens = tokenize(texts)
        spellings, codes, notes, firsts, lasts = self._reader.words(texts, tokens)
        if self._max_tokens:
            early = firsts - tokens.bounds[notes] < self._max_tokens
            codes, notes, firsts, lasts = codes[early], notes[early], firsts[early], lasts[early]
        # A word is denied only if all of it is, so that a cue inside a term, as in 四肢无力, is no cue.
        assertions = self._reader.assertions(tokens)
        asserted = assertions[firsts] * (assertions[firsts] == assertions[lasts])
        asserted[~np.isin(asserted, list(_PREFIXES))] = 0
        kinds, codes = np.unique(codes * len(ASSERTIONS) + asserted, return_inverse=True)
        pairs = (divmod(kind, len(ASSERTIONS)) for kind in kinds.tolist())
        spellings = [_PREFIXES.get(assertion, "") + spellings[code] for code, assertion in pairs]
        return Reading(spellings, codes, notes, tokens.starts[firsts], tokens.ends[lasts])

    def how_medical(self, words: Sequence[str]) -> Array:
        """1 for a term of the lexicon, a half for a word in a longer term, and 0 for the rest."""
        terms = {term.lower() for term in self._reader.terms}
        parts = {word for term in terms for word in term.replace("-", " ").split()}
        return np.array([((word in terms) + (word in parts)) / 2 for word in words])


def bags(notes: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    """How often each note has each word. Column -1 is no word."""
    known = columns >= 0
    places = notes[known].astype(np.int32), columns[known].astype(np.int32)
    return csr_array((np.ones(known.sum(), np.float32), places), shape)


def chunks(texts: Sequence[str]) -> Iterator[slice]:
    """Runs of notes small enough to tokenize at once. No notes are one empty run."""
    first = size = 0
    for row, text in enumerate(texts):
        if size > _CHARACTERS_AT_ONCE:
            yield slice(first, row)
            first, size = row, 0
        size += len(text)
    yield slice(first, len(texts))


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
