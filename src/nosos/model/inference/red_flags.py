"""Red flags that a suggested disease does not account for.

An ectopic pregnancy fits appendicitis as well as most appendicitis does, so novelty cannot tell them apart.
What does is one grave finding that no learned note of appendicitis had.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from nosos.entities.entity import PRESENT
from nosos.entities.reader import Reader
from nosos.methods.protocol import Counting, Method
from nosos.model.inference.phrase_counts import phrase_counts
from nosos.runtime.arrays import Array, State
from nosos.text.lists import read_lists
from nosos.text.phrases import Phrases
from nosos.text.tokens import tokenize

OPENING = 400  # characters. Further on, a long note tells of the past more than of today's complaint


class Sightings(NamedTuple):
    notes: Array
    starts: Array
    ends: Array


class RedFlags:
    """Which red flags the notes of each disease have had. Only a method that keeps counts can tell."""

    def __init__(self, learner: Method | None = None, saved: State | None = None) -> None:
        self._learner, self._saved = learner, saved

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(saved=state)

    def state(self) -> State:
        return self._state

    @cached_property
    def _state(self) -> State:
        if self._saved or not isinstance(self._learner, Counting):
            return self._saved or State({"flags": []})
        names, wordings, flags = _listed()
        counts = phrase_counts(self._learner, wordings, in_order=True)
        firsts = np.searchsorted(flags, np.arange(len(names)))
        notes = np.add.reduceat(counts.notes, firsts)
        # An export tells of nothing that only one note had.
        met = np.logical_or.reduceat(counts.by_disease > 0, firsts) & (notes > 1)[:, None]
        return State({"flags": names}, {"met": np.packbits(met, axis=1)})

    def unexplained(
        self, texts: Sequence[str], suggested: Callable[[Array], Array], reader: Reader
    ) -> Sightings:
        """The present red flags that no suggested disease has had. `suggested` gives rows by disease."""
        openings = [text[:OPENING] for text in texts]
        tokens = tokenize(openings)
        flags, firsts, stops = _phrases().find(tokens)
        notes = np.searchsorted(tokens.bounds, firsts, "right") - 1
        kept = np.zeros(len(notes), bool)
        if len(notes) and self._state.facts["flags"]:
            diseases = suggested(notes)
            kept[:] = ~(self._met(diseases.shape[1])[_listed().flags[flags]] & diseases).any(axis=1)
        if kept.any():  # assertion costs the most, so it is read last, and only in these notes
            rows, places = np.unique(notes[kept], return_inverse=True)
            few = tokenize([openings[row] for row in rows.tolist()])
            offsets = firsts[kept] - tokens.bounds[notes[kept]]
            kept[kept] = reader.assertions(few)[few.bounds[places] + offsets] == PRESENT
        return Sightings(notes[kept], tokens.starts[firsts[kept]], tokens.ends[stops[kept] - 1])

    def _met(self, diseases: int) -> Array:
        """Flag by disease. A flag that was listed after the model was saved passes for met."""
        saved = np.unpackbits(self._state.tensors["met"], axis=1, count=diseases).astype(bool)
        rows = dict(zip(self._state.facts["flags"], saved, strict=True))
        return np.array([rows.get(name, np.ones(diseases, bool)) for name in _listed().names])


class _Listed(NamedTuple):
    names: list[str]
    wordings: list[str]
    flags: Array  # each wording's place in `names`


@cache
def _listed() -> _Listed:
    lists = {name: text.split("|") for name, text in read_lists(Path(__file__).with_suffix(".toml")).items()}
    flags = np.repeat(np.arange(len(lists)), [len(wordings) for wordings in lists.values()])
    return _Listed(list(lists), [wording for wordings in lists.values() for wording in wordings], flags)


@cache
def _phrases() -> Phrases:
    return Phrases(_listed().wordings)
