"""The optional second channel: random Fourier features of a frozen sentence encoder's vectors."""

from collections.abc import Sequence
from contextvars import Context
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from nosos.arrays import Array
from nosos.errors import NososError

if TYPE_CHECKING:
    from nosos.text.encoder import Encoder

WAVES = 2048
WAVE_GRID = 1 << 10
BANDWIDTH = 1.0
_PROBE = "fever and cough 发热咳嗽"


def waves(name: str | None, texts: Sequence[str], exact: bool = False) -> Array:
    """A row for each note, with no columns if there is no encoder.

    Batching changes a vector's last bits, so `exact` rows, which are to be summed and perhaps subtracted
    one day, are encoded one note at a time and rounded to whole numbers.
    """
    if name is None:
        return np.empty((len(texts), 0))
    encoder, frequencies, phases = _loaded(name)
    groups = [[text] for text in texts] if exact else [texts]
    # In an empty context, the encoder draws no progress bar of its own for each note.
    angles = np.concatenate([Context().run(encoder.embed, group) @ frequencies for group in groups])
    found: Array = WAVE_GRID * np.cos(angles + phases)
    return np.rint(found) if exact else found


def signature(name: str | None) -> list[float]:
    """Tells this encoder from another version that has taken its name."""
    return list(waves(name, [_PROBE], exact=True)[0, :16].tolist())


def check_encoder(name: str | None, saved: list[float]) -> None:
    if not np.allclose(saved, signature(name), atol=WAVE_GRID / 100):
        raise NososError(
            f"The encoder {name} has changed since the model learned with it. Restore that version."
        )


@lru_cache(2)
def _loaded(name: str) -> tuple["Encoder", Array, Array]:
    from nosos.text.encoder import Encoder

    encoder = Encoder(name)
    draws = np.random.RandomState(0)  # unlike newer generators, it gives the same numbers in every NumPy
    return encoder, draws.normal(0, BANDWIDTH, (encoder.width, WAVES)), draws.uniform(0, 2 * np.pi, WAVES)
