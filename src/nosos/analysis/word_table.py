"""Which words each of some new notes has, beside how many learned notes had them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.special import xlogy

from nosos.entities.reader import Reader
from nosos.methods.closed_form.learner import read_features
from nosos.methods.protocol import Counting
from nosos.runtime.arrays import Array
from nosos.text.characters import HAN
from nosos.text.features import FORM_MASK, LONG_STEM, MARKED, PAIR, TOKEN

FEWEST_NOTES = 3  # a word of fewer notes is neither tested nor shown
_NOTES_AT_ONCE = 2000
_NOTES_FOR_SPELLING = 20


@dataclass(frozen=True)
class WordTable:
    """A word here is an affirmed token, a stem, or a pair of Chinese characters."""

    texts: Sequence[str]
    reader: Reader
    features: Array  # each word's, sorted
    weights: csc_array  # note by word: how much the note stresses it, where its average word has 1
    learned: Array  # the learned notes that have each word
    learned_by_disease: csr_array
    learned_notes: int

    @classmethod
    def of(cls, texts: Sequence[str], reader: Reader, learner: Counting) -> Self:
        firsts = range(0, len(texts), _NOTES_AT_ONCE)
        parts = (_entries(texts[first : first + _NOTES_AT_ONCE], first, reader) for first in firsts)
        notes, features, weights = map(np.concatenate, zip(*parts, strict=True))
        features, columns, counts = np.unique(features, return_inverse=True, return_counts=True)
        common = np.flatnonzero(counts >= FEWEST_NOTES)
        table = csc_array((weights, (notes, columns)), (len(texts), len(features)))[:, common]
        learned = learner.feature_counts(features[common])
        return cls(texts, reader, features[common], table, *learned, learner.note_count())

    @property
    def counts(self) -> Array:
        """The notes that have each word."""
        return np.asarray(np.diff(self.weights.indptr))

    def spelled(self, words: Sequence[int], most: int) -> dict[str, int]:
        """The first of these words that can be shown, as the notes write them. Stop words cannot."""
        shown: dict[str, int] = {}
        for word in words[: 4 * most]:
            spelling = self._spelling(word)
            if spelling and not any(spelling in other or other in spelling for other in shown):
                shown[spelling] = word
            if len(shown) == most:
                break
        return shown

    def _spelling(self, word: int) -> str:
        rows = self.weights[:, [word]].indices[:_NOTES_FOR_SPELLING]
        texts = [self.texts[row] for row in rows.tolist()]
        tokens, found, _ = read_features(texts, self.reader)
        words, places = self.reader.words(texts, tokens), np.nonzero(found == self.features[word])[0]
        holding = np.zeros(len(found) + 1, int)
        holding[places + 1] = 1
        holding = np.cumsum(holding)
        holds = holding[words.lasts + 1] > holding[words.firsts]
        uses = set(zip(words.codes[holds].tolist(), words.notes[holds].tolist(), strict=True))
        notes = Counter(words.spellings[code] for code, _ in sorted(uses))
        return next((spelling for spelling, count in notes.most_common(1) if count > 1), "")


def log_likelihood_ratio(observed: Array, expected: Array, learned_per_note: float) -> Array:
    """Half the G statistic for a count against one expected from so many times as many learned notes."""
    learned = expected * learned_per_note
    pooled = (observed + learned) / (1 + learned_per_note) + 1e-12
    return np.asarray(xlogy(observed, observed / pooled) + xlogy(learned, expected / pooled))


def _entries(texts: Sequence[str], first: int, reader: Reader) -> tuple[Array, Array, Array]:
    tokens, found, (features, values, bounds) = read_features(texts, reader)
    forms = features & FORM_MASK
    kept = (forms == TOKEN) | (forms == LONG_STEM) | np.isin(features, found[tokens.kinds == HAN, PAIR])
    kept &= features & MARKED == 0
    notes, values = np.repeat(np.arange(len(texts)), np.diff(bounds))[kept], values[kept]
    means = np.bincount(notes, values)[notes] / np.bincount(notes)[notes]
    return (first + notes).astype(np.int32), features[kept], (values / means).astype(np.float32)
