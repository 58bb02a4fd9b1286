"""How many learned notes affirmed a phrase, as far as counts of words and of pairs can tell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nosos.methods.protocol import Counting
from nosos.runtime.arrays import Array
from nosos.text.characters import HAN
from nosos.text.features import LONG_STEM, PAIR, TOKEN, occurrences
from nosos.text.tokens import tokenize


class PhraseCounts(NamedTuple):
    notes: Array
    by_disease: Array  # a row a phrase


def phrase_counts(learner: Counting, phrases: Sequence[str], in_order: bool = False) -> PhraseCounts:
    """Upper bounds: the counts of each phrase's rarest part.

    Its parts are its words, by their stems. Neighbouring pairs count too in Chinese, or if `in_order`.
    """
    tokens = tokenize(phrases)
    found = occurrences(tokens, np.zeros(len(tokens.keys), np.int8))
    words = (
        found[:, TOKEN] if in_order else np.where(found[:, LONG_STEM], found[:, LONG_STEM], found[:, TOKEN])
    )
    parts = np.stack([words, found[:, PAIR] * (in_order | (tokens.kinds == HAN))], axis=1)
    counts = learner.feature_counts(parts[parts != 0])
    table = np.column_stack([counts.notes, counts.by_disease.toarray()])
    owners = np.searchsorted(tokens.bounds, np.nonzero(parts)[0], "right") - 1
    least = np.zeros((len(phrases), table.shape[1]), table.dtype)
    counted, firsts = np.unique(owners, return_index=True)
    least[counted] = np.minimum.reduceat(table, firsts)
    return PhraseCounts(least[:, 0], least[:, 1:])
