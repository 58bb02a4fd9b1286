"""Arrays in fewer bytes, without loss.

An array is stored as byte planes: the lowest byte of every item, then the next. Planes of zeros are left
out and the rest are compressed, so small numbers and numbers with few significant bits take little room.
"""

import json
import math
from dataclasses import dataclass, fields
from typing import ClassVar, Self

import numpy as np
import zstandard

from nosos.runtime.arrays import Array, State

_LONGEST_HEADER = 256


@dataclass(frozen=True)
class Tensors:
    """A dataclass of arrays."""

    SAVED_AS: ClassVar[tuple[str, ...]]

    def state(self) -> State:
        arrays = (getattr(self, field.name) for field in fields(self))
        return State({"packed": True}, dict(zip(self.SAVED_AS, map(packed, arrays), strict=True)))

    @classmethod
    def restore(cls, state: State) -> Self:
        tensors = (state.tensors[name] for name in cls.SAVED_AS)
        return cls(*(map(unpacked, tensors) if state.facts.get("packed") else tensors))


def packed(array: Array) -> Array:
    """A line of JSON that describes the array, then its planes. Rising numbers are stored as differences."""
    items = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel()
    rising = items.dtype.kind == "i" and bool((items[1:] >= items[:-1]).all())
    items = np.diff(items, prepend=items.dtype.type(0)) if rising else items
    bits = int(np.bitwise_or.reduce(items.view(f"<u{items.itemsize}")))
    used = [place for place in range(items.itemsize) if bits >> 8 * place & 255]
    planes = [items.view(np.uint8)[place :: items.itemsize].copy().data for place in used]
    header = json.dumps([items.dtype.str, array.shape, rising, used]).encode()
    return np.frombuffer(header + b"\n" + zstandard.compress(b"".join(planes), 1), np.uint8)


def unpacked(tensor: Array) -> Array:
    header = tensor[:_LONGEST_HEADER].tobytes().partition(b"\n")[0]
    dtype, shape, rising, used = json.loads(header)
    items = np.zeros(math.prod(shape), dtype)
    planes = np.frombuffer(zstandard.decompress(tensor[len(header) + 1 :].data), np.uint8)
    for place, plane in zip(used, planes.reshape(len(used), len(items)), strict=True):
        items.view(np.uint8)[place :: items.itemsize] = plane
    return (np.cumsum(items, out=items) if rising else items).reshape(shape)


def rounded(numbers: Array, significant_bits: int) -> Array:
    """As float32, which has 24."""
    dropped = 24 - significant_bits
    bits = np.ascontiguousarray(numbers, np.float32).view(np.uint32)
    nearest: Array = (bits + np.uint32(1 << dropped >> 1)) >> dropped << dropped
    return nearest.view(np.float32)


def packed_sparse(numbers: Array) -> Array:
    """For whole numbers of either sign, many of them zero: a bit for each, then those that are not."""
    present = numbers != 0
    mask, values = packed(np.packbits(present)), numbers.compress(present)
    unsigned = (values << 1) ^ (values >> 63)  # so that small negative numbers have high bytes of zero too
    return np.concatenate([np.array([len(mask)], "<i8").view(np.uint8), mask, packed(unsigned)])


def unpacked_sparse(tensor: Array, size: int) -> Array:
    end = 8 + int.from_bytes(tensor[:8].tobytes(), "little")
    present, unsigned = np.unpackbits(unpacked(tensor[8:end]), count=size), unpacked(tensor[end:])
    numbers = np.zeros(size, np.int64)
    numbers[np.flatnonzero(present.view(bool))] = (unsigned >> 1) ^ -(unsigned & 1)
    return numbers
