"""The optional second channel: random Fourier features of a frozen sentence encoder's vectors."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

if TYPE_CHECKING:
    from nosos.text.encoder import Encoder

ENCODER_FEATURES = 2048
ENCODER_GRID = 1 << 10
BANDWIDTH = 0.7
_PROBE = "fever and cough 发热咳嗽"


def fourier_features(
    name: str | None, texts: Sequence[str], *, bf16: bool = False, exact: bool = False
) -> Array:
    """A row for each note, with no columns if there is no encoder.

    `exact` rows are to be summed and perhaps subtracted one day, so they are whole numbers that do not
    depend on the other notes.
    """
    if name is None:
        return np.empty((len(texts), 0))
    encoder, frequencies, phases = _loaded(name)
    found: Array = ENCODER_GRID * np.cos(encoder.embed(texts, bf16=bf16, exact=exact) @ frequencies + phases)
    return np.rint(found) if exact else found


def signature(name: str | None) -> list[float]:
    """Tells this encoder from another version that has taken its name."""
    return list(fourier_features(name, [_PROBE])[0, :16].round().tolist())


def check_encoder(name: str | None, saved: list[float]) -> None:
    if not np.allclose(saved, signature(name), atol=ENCODER_GRID / 100):
        raise NososError(
            f"The encoder {name} has changed since the model learned with it. Restore that version."
        )


@lru_cache(2)
def _loaded(name: str) -> tuple["Encoder", Array, Array]:
    from nosos.text.encoder import Encoder

    encoder = Encoder(name)
    draws = np.random.RandomState(0)  # unlike newer generators, it gives the same numbers in every NumPy
    return (
        encoder,
        draws.normal(0, BANDWIDTH, (encoder.width, ENCODER_FEATURES)),
        draws.uniform(0, 2 * np.pi, ENCODER_FEATURES),
    )
