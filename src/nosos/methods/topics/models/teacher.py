"""The language model whose similarities Eq. 10 distils."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from xxhash import xxh3_128_intdigest

from nosos.runtime.arrays import Array
from nosos.text.encoder import Encoder


class Teacher:
    """Reads the start of each note, as in the paper, and only once however many folds the note is in."""

    def __init__(self, name: str) -> None:
        self._encoder = Encoder(name)
        self._vectors: dict[int, Array] = {}

    def vectors(self, texts: Sequence[str]) -> Array:
        keys = [xxh3_128_intdigest(text.encode(errors="replace")) for text in texts]
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in self._vectors}:
            vectors = self._encoder.embed(list(new.values()), bf16=True, whole=False)
            self._vectors.update(zip(new, vectors, strict=True))
        return np.array([self._vectors[key] for key in keys])


teacher_named = lru_cache(1)(Teacher)
