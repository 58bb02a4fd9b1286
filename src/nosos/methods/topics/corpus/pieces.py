"""The parts that related words share: a stem, or Chinese characters."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack

from nosos.methods.topics.corpus.bags import bags

_STEM_LETTERS = 5
_FIRST_CJK = "\u3040"


def word_pieces(words: Sequence[str], with_words: bool = False) -> csr_array:
    """A row a word and a column a piece. `with_words` puts a column for each word itself first."""
    places: dict[str, int] = {}
    pairs = [
        (row, places.setdefault(prefix + piece, len(places)))
        for row, (prefix, _, word) in enumerate(word.rpartition(" ") for word in words)
        for piece in (word if word >= _FIRST_CJK else [word[:_STEM_LETTERS]])
    ]
    rows, columns = np.transpose(pairs)
    pieces = bags(rows, columns, (len(words), len(places)))
    return (
        hstack([eye_array(len(words), dtype=np.float32, format="csr"), pieces], "csr")
        if with_words
        else pieces
    )
