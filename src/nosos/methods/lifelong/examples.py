"""Passages as rows of the embedding tables, in batches with little padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nosos.methods.lifelong.vocabulary import PADDING
from nosos.runtime.arrays import Array


class Inputs(NamedTuple):
    """A column for each passage, padded at the end."""

    context: Tensor
    entities: Tensor
    labels: Tensor


@dataclass(frozen=True)
class Examples:
    context: list[Array]
    entities: list[Array]
    notes: Array  # the note that each passage is from
    labels: Array
    device: torch.device

    def __len__(self) -> int:
        return len(self.notes)

    def inputs(self, chosen: Array) -> Inputs:
        # Rounding the lengths up lets oneDNN reuse a few compiled kernels.
        context = _padded([self.context[index] for index in chosen], 8)
        entities = _padded([self.entities[index] for index in chosen], 4)
        return Inputs(
            *(torch.from_numpy(part).to(self.device) for part in (context, entities, self.labels[chosen]))
        )

    def by_length(self, size: int) -> list[Array]:
        order = np.argsort([len(rows) for rows in self.context], kind="stable")
        return [order[start : start + size] for start in range(0, len(order), size)]

    def shuffled(self, among: Array, size: int, random: np.random.Generator) -> Iterator[Array]:
        """Full batches of passages of about one length, epoch after epoch without end."""
        size = min(size, len(among))
        while size:
            pool = np.resize(random.permutation(among), -(-len(among) // size) * size)
            lengths = [len(self.context[index]) for index in pool] * random.uniform(1, 1.2, len(pool))
            yield from random.permutation(pool[lengths.argsort()].reshape(-1, size))


def _padded(sequences: Sequence[Array], multiple: int) -> Array:
    longest = max(1, *map(len, sequences))
    table = np.full((longest + -longest % multiple, len(sequences)), PADDING, np.int64)
    for column, rows in enumerate(sequences):
        table[: len(rows), column] = rows
    return table
