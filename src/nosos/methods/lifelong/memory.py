"""The episodic memory: a few notes from each stage."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from nosos.methods.lifelong import schema
from nosos.runtime.arrays import Array, State


def round_robin(labels: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """A random order that takes one note of each disease in every round, and each place's round.

    So any prefix of the order is as balanced across diseases as the notes allow.
    """
    turns = np.empty(len(labels))
    for label in np.unique(labels):
        notes = np.flatnonzero(labels == label)
        turns[notes] = random.permutation(len(notes)) + random.random()
    return turns.argsort(), np.sort(turns).astype(int)


def herded(vectors: Array, count: int) -> list[int]:
    """Herding (Rebuffi et al. 2017): greedily pick rows whose mean approximates the mean of all rows."""
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    mean, chosen = units.mean(axis=0), list[int]()
    residual = mean
    for _ in range(count):
        gains = units @ residual
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        residual = residual + mean - units[chosen[-1]]
    return chosen


@dataclass(frozen=True)
class Memory:
    texts: list[str] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)
    stages: list[int] = field(default_factory=list)
    held_out: list[bool] = field(default_factory=list)  # never trained on, so that it can set the temperature

    def __add__(self, other: "Memory") -> "Memory":
        return Memory(*(own + more for own, more in zip(self._columns(), other._columns(), strict=True)))

    def rows(self, rows: Iterable[int]) -> "Memory":
        chosen = list(rows)
        return Memory(*([column[row] for row in chosen] for column in self._columns()))

    def where(self, held_out: bool) -> "Memory":
        return self.rows(row for row, flag in enumerate(self.held_out) if flag == held_out)

    def _columns(self) -> tuple[list[Any], ...]:
        return self.texts, self.labels, self.stages, self.held_out

    def state(self) -> State:
        tensors: tuple[Array, ...] = (
            np.frombuffer("".join(self.texts).encode("utf-8", "surrogatepass"), np.uint8),
            np.array(list(map(len, self.texts)), np.int64),
            np.array(self.labels, np.int64),
            np.array(self.stages, np.int64),
            np.array(self.held_out, bool),
        )
        return State({}, dict(zip(schema.MEMORY, tensors, strict=True)))

    @classmethod
    def restore(cls, state: State) -> "Memory":
        encoded, lengths, *columns = (state.tensors[name] for name in schema.MEMORY)
        text = encoded.tobytes().decode("utf-8", "surrogatepass")
        texts = [text[start:end] for start, end in pairwise([0, *lengths.cumsum()])]
        return cls(texts, *(column.tolist() for column in columns))
