"""The episodic memory: a few notes from each stage."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from nosos.runtime.arrays import Array, State


def take_turns(labels: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """An order of the notes in which the diseases take turns, and in which round each note comes.

    Any first part of it is as even as it can be, and a rare disease gives all that it has.
    """
    turns = np.empty(len(labels))
    for label in np.unique(labels):
        notes = np.flatnonzero(labels == label)
        turns[notes] = random.permutation(len(notes)) + random.random()
    return turns.argsort(), np.sort(turns).astype(int)


def herded(vectors: Array, count: int) -> list[int]:
    """The rows whose mean keeps nearest to that of all, as in iCaRL (Rebuffi et al. 2017)."""
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    mean, chosen = units.mean(axis=0), list[int]()
    lacking = mean
    for _ in range(count):
        gains = units @ lacking
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        lacking = lacking + mean - units[chosen[-1]]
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
        tensors: dict[str, Array] = {
            "text": np.frombuffer("".join(self.texts).encode("utf-8", "surrogatepass"), np.uint8),
            "lengths": np.array(list(map(len, self.texts)), np.int64),
            "labels": np.array(self.labels, np.int64),
            "stages": np.array(self.stages, np.int64),
            "held_out": np.array(self.held_out, bool),
        }
        return State({}, tensors)

    @classmethod
    def restore(cls, state: State) -> "Memory":
        text = state.tensors["text"].tobytes().decode("utf-8", "surrogatepass")
        texts = [text[start:end] for start, end in pairwise([0, *state.tensors["lengths"].cumsum()])]
        return cls(texts, *(state.tensors[name].tolist() for name in ("labels", "stages", "held_out")))
