"""Whether each token of a note is present, negated, uncertain, historical, family or hypothetical."""

from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from nosos.entities.entity import ASSERTIONS, PRESENT
from nosos.entities.scopes import PREFIX, ROLES, SUFFIX, mark_scopes
from nosos.runtime.arrays import Array, State
from nosos.text.characters import HAN
from nosos.text.lists import Lists, read_lists
from nosos.text.phrases import Phrases
from nosos.text.tokens import Tokens

_FILES = [Path(__file__).parent / "cues" / name for name in ("en.toml", "zh.toml")]


class Findings(NamedTuple):
    """An assertion for each range of tokens, and its cue's offsets in the note, which are -1 if present."""

    assertions: Array
    cue_starts: Array
    cue_ends: Array


class Scopes(NamedTuple):
    """A token that is not present has its cue on the tokens from `firsts[cues[token]]` up to `stops[...]`."""

    assertions: Array
    cues: Array
    firsts: Array
    stops: Array

    def of(self, tokens: Tokens, firsts: Array, stops: Array) -> Findings:
        """The assertion of entities, given in order as ranges of tokens.

        A cue that is only part of an entity, as in 四肢无力, is no cue, for that entity or for any other.
        """
        assertions = np.zeros(len(firsts), np.int8)
        cue_starts, cue_ends = np.full((2, len(firsts)), -1)
        for edges in (stops - 1, firsts):
            rows = np.flatnonzero(self.assertions[edges] != PRESENT)
            cues = self.cues[edges[rows]]
            first, stop = self.firsts[cues], self.stops[cues]
            owner = np.searchsorted(firsts, first, "right") - 1
            inside = (owner >= 0) & (stop <= stops[owner]) & (stop - first < stops[owner] - firsts[owner])
            rows = rows[~inside]
            assertions[rows] = self.assertions[edges[rows]]
            cue_starts[rows], cue_ends[rows] = tokens.starts[first[~inside]], tokens.ends[stop[~inside] - 1]
        return Findings(assertions, cue_starts, cue_ends)


class Cues:
    """The cue lists of both languages, since notes mix them."""

    def __init__(self, lists: Lists | None = None) -> None:
        self._lists = read_lists(*_FILES) if lists is None else lists

    def scopes(self, tokens: Tokens) -> Scopes:
        phrases, roles, assertions = _table(tuple(self._lists.items()), bool((tokens.kinds == HAN).any()))
        found, firsts, stops = phrases.find(tokens)
        marks, cues = mark_scopes(
            tokens.kinds, tokens.starts, tokens.ends, tokens.bounds, (found, firsts, stops), roles, assertions
        )
        # In "non-tender" and "pain free" the cue is one token of the phrase.
        affixes = np.flatnonzero((roles & (PREFIX | SUFFIX) != 0)[found])
        firsts[affixes] = np.where(roles[found[affixes]] & PREFIX, firsts[affixes], stops[affixes] - 1)
        stops[affixes] = firsts[affixes] + 1
        return Scopes(marks, cues, firsts, stops)

    def state(self) -> State:
        return State(dict(self._lists))

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.facts)


@cache
def _table(lists: tuple[tuple[str, str], ...], chinese: bool) -> tuple[Phrases, Array, Array]:
    """The phrases, their roles and their assertions. Notes without Chinese start sooner without its lists."""
    roles: dict[str, int] = {}
    assertions: dict[str, int] = {}
    for name, phrases in lists:
        group, role = name.split(".")
        for phrase in phrases.split("|"):
            if chinese or max(phrase) < "\u4e00":
                roles[phrase] = roles.get(phrase, 0) | 1 << ROLES.index(role)
                if group in ASSERTIONS:
                    assertions[phrase] = ASSERTIONS.index(group)
    return (
        Phrases(list(roles)),
        np.array(list(roles.values()), np.int32),
        np.array([assertions.get(phrase, PRESENT) for phrase in roles], np.int8),
    )
