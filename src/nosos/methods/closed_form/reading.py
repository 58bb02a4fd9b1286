"""From notes to their features, with what is denied kept apart from what is found."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nosos.entities.entity import ASSERTIONS
from nosos.entities.reader import Reader
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import always_compile
from nosos.text.features import Vectors, occurrences, vectors
from nosos.text.tokens import Tokens, tokenize

_INTERPRETED_CHARACTERS = 20_000  # with more, Numba would be loaded halfway, after time spent without it
# A finding that is absent, a relative's or only foreseen has features of its own.
_MARKS = np.array(
    [{"negated": 1, "family": 2, "hypothetical": 3}.get(name, 0) for name in ASSERTIONS], np.int8
)


class Features(NamedTuple):
    tokens: Tokens
    occurrences: Array
    vectors: Vectors


def read_features(texts: Sequence[str], reader: Reader) -> Features:
    if sum(map(len, texts)) > _INTERPRETED_CHARACTERS:
        always_compile()
    tokens = tokenize(texts)
    found = occurrences(tokens, _MARKS[reader.assertions(tokens)])
    return Features(tokens, found, vectors(found, tokens.bounds))
