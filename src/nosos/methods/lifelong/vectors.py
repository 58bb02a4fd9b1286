"""Where a new symbol's embedding starts: in the user's fastText file, or in vectors trained here."""

import gzip
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.linalg import orthogonal_procrustes

from nosos.methods.lifelong.passages import spelling
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

MAX_WIDTH = 4096
TRAINING_TOKENS = 1_000_000  # read in all, so a small stage gets more epochs
MAX_EPOCHS = 100


def trained_vectors(sentences: Sequence[list[str]], dimensions: int, seed: int) -> dict[str, Array]:
    from gensim.models import FastText

    epochs = min(MAX_EPOCHS, -(-TRAINING_TOKENS // sum(map(len, sentences))))
    model = FastText(
        sentences, vector_size=dimensions, sg=1, alpha=0.05, window=8, epochs=epochs,
        min_count=1, bucket=20_000, workers=1, seed=seed,
    )  # fmt: skip
    return dict(zip(model.wv.index_to_key, model.wv.vectors, strict=True))


def file_vectors(path: Path, names: Sequence[str]) -> tuple[int, dict[str, Array]]:
    """The file's width, and the vectors that it has for these names."""
    try:
        return (_binary_vectors if ".bin" in path.suffixes else _text_vectors)(path, names)
    except OSError as error:
        raise NososError(
            f"Cannot open {path}: {error.strerror or error}. Every stage needs these vectors there."
        ) from error
    except (ValueError, EOFError, AssertionError, NotImplementedError, struct.error) as error:
        raise NososError(f"{path} is not a whole fastText file. Give a .vec or a .bin file.") from error


def _binary_vectors(path: Path, names: Sequence[str]) -> tuple[int, dict[str, Array]]:
    from gensim.models.fasttext import load_facebook_vectors

    # An absolute path is never taken for an address to download from.
    vectors = load_facebook_vectors(str(path.resolve(strict=True)))
    return vectors.vector_size, {name: vectors[name] for name in names if name in vectors}


def _text_vectors(path: Path, names: Sequence[str]) -> tuple[int, dict[str, Array]]:
    """Of words that fold alike, the first is taken, which in these files is the commonest."""
    wanted, found = set(names), {}
    with (gzip.open if path.suffix == ".gz" else open)(
        path, "rt", encoding="utf-8-sig", errors="replace"
    ) as lines:
        _, width = map(int, lines.readline().split())
        if not 0 < width <= MAX_WIDTH:
            raise ValueError
        for line in lines:
            word, _, numbers = line.partition(" ")
            if (name := spelling(word)) in wanted and name not in found:
                found[name] = np.asarray_chkfinite(numbers.split(), np.float32).reshape(width)
    return width, found


def standardised(vectors: dict[str, Array]) -> dict[str, Array]:
    """Centred and scaled to unit variance, since raw fastText vectors are short and nearly parallel."""
    if len(vectors) < 2:
        return {}
    table = np.array(list(vectors.values()))
    table -= table.mean(0)
    table /= np.sqrt(np.mean(table**2, 1, keepdims=True)) + 1e-12
    return dict(zip(vectors, table, strict=True))


def rotated(vectors: Array, targets: Array, weights: Array) -> Array:
    """Weighted orthogonal Procrustes. Two runs of fastText agree only up to a rotation."""
    turned: Array = vectors @ orthogonal_procrustes(vectors * weights[:, None], targets)[0]
    return turned
