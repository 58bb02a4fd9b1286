"""Arrays in fewer bytes, without loss."""

from dataclasses import dataclass, fields
from typing import ClassVar, Self

import numpy as np

from nosos.runtime.arrays import Array, State


@dataclass(frozen=True)
class Tensors:
    """A dataclass of arrays."""

    SAVED_AS: ClassVar[tuple[str, ...]]

    def state(self) -> State:
        return State(
            {}, {name: getattr(self, own.name) for name, own in zip(self.SAVED_AS, fields(self), strict=True)}
        )

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(*(state.tensors[name] for name in cls.SAVED_AS))


def compressed(numbers: Array) -> Array:
    """Whole numbers as bytes: which are not zero, then the lowest byte of each of those, then the next."""
    import zstandard

    present = numbers.ravel() != 0
    values = numbers.ravel().compress(present)
    unsigned = (values << 1) ^ (values >> 63)  # small negative numbers get zeros in their high bytes too
    width = -(-int(unsigned.max(initial=0)).bit_length() // 8)
    planes = unsigned.astype("<i8", copy=False).view(np.uint8).reshape(-1, 8).T[:width]
    whole = np.packbits(present).tobytes() + b"".join(plane.copy().tobytes() for plane in planes)
    return np.frombuffer(zstandard.compress(whole, 1), np.uint8)


def decompressed(data: Array, size: int) -> Array:
    import zstandard

    whole = np.frombuffer(zstandard.decompress(data.tobytes()), np.uint8)
    present = np.flatnonzero(np.unpackbits(whole, count=size).view(bool))
    planes, numbers = whole[-(-size // 8) :], np.zeros(size, np.int64)
    if len(present):
        digits = np.zeros((len(present), 8), np.uint8)
        for place, plane in enumerate(planes.reshape(-1, len(present))):
            digits[:, place] = plane
        unsigned = digits.view("<i8").ravel()
        numbers[present] = (unsigned >> 1) ^ -(unsigned & 1)
    return numbers
