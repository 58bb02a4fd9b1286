"""Cutting notes into words. A finding that is denied, or a relative's, is a word of its own."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nosos.entities.entity import ASSERTIONS, FAMILY, NEGATED
from nosos.entities.reader import Reader
from nosos.runtime.arrays import Array
from nosos.text.tokens import tokenize

# Saved vocabularies are spelled with these, so they are fixed.
_PREFIXES = {NEGATED: "no ", FAMILY: "family: "}
_CHARACTERS_AT_ONCE = 8_000_000


class WordSequence(NamedTuple):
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

    def read(self, texts: Sequence[str]) -> WordSequence:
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
        return WordSequence(spellings, codes, notes, tokens.starts[firsts], tokens.ends[lasts])

    def medical_scores(self, words: Sequence[str]) -> Array:
        """1 for a term of the lexicon, a half for a word in a longer term, and 0 for the rest."""
        terms = {term.lower() for term in self._reader.terms}
        parts = {word for term in terms for word in term.replace("-", " ").split()}
        return np.array([((word in terms) + (word in parts)) / 2 for word in words])


def chunks(texts: Sequence[str]) -> Iterator[slice]:
    """Runs of notes small enough to tokenize at once. No notes are one empty run."""
    first = size = 0
    for row, text in enumerate(texts):
        if size > _CHARACTERS_AT_ONCE:
            yield slice(first, row)
            first, size = row, 0
        size += len(text)
    yield slice(first, len(texts))
