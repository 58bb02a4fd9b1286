"""The cue lists that a model carries, and their scopes in notes."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from nosos.entities.assertion.lines import soft_breaks
from nosos.entities.assertion.roles import ASSERTION_SHIFT, IMPLIED, ROLES
from nosos.entities.assertion.scopes import mark_scopes
from nosos.entities.entity import ASSERTIONS, PRESENT
from nosos.runtime.arrays import Array, State
from nosos.text.characters import HAN, LINE_BREAK
from nosos.text.lists import Lists, read_lists
from nosos.text.phrases import Phrases
from nosos.text.tokens import Tokens

_FILES = [Path(__file__).with_name(name) for name in ("marks.toml", "en.toml", "zh.toml")]
_CHINESE = re.compile("[\u4e00-\u9fff]")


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

    def of(self, tokens: Tokens, firsts: Array, stops: Array, hide_cues: Array | None = None) -> Findings:
        """The assertion of entities, given in order as ranges of tokens.

        A cue that is only part of an entity, as in 四肢无力, is no cue, for that entity or for any other.
        `hide_cues` says which entities do this, if not all.
        """
        assertions = np.zeros(len(firsts), np.int8)
        cue_starts, cue_ends = np.full((2, len(firsts)), -1)
        for edges in (stops - 1, firsts):
            rows = np.flatnonzero(self.assertions[edges] != PRESENT)
            cues = self.cues[edges[rows]]
            first, stop = self.firsts[cues], self.stops[cues]
            owner = np.searchsorted(firsts, first, "right") - 1
            inside = (owner >= 0) & (stop <= stops[owner]) & (stop - first < stops[owner] - firsts[owner])
            if hide_cues is not None:
                inside &= hide_cues[owner]
            rows = rows[~inside]
            assertions[rows] = self.assertions[edges[rows]]
            cue_starts[rows], cue_ends[rows] = tokens.starts[first[~inside]], tokens.ends[stop[~inside] - 1]
        return Findings(assertions, cue_starts, cue_ends)


class Cues:
    """The cue lists of both languages, since notes mix them."""

    def __init__(self, lists: Lists | None = None) -> None:
        self._lists = read_lists(*_FILES) if lists is None else lists
        self._reads_layout = "grammar.dangling" in self._lists

    def scopes(self, tokens: Tokens) -> Scopes:
        if not self._reads_layout or not len(breaks := np.flatnonzero(tokens.kinds == LINE_BREAK)):
            return self._scopes(tokens)
        soft = breaks[
            soft_breaks(breaks, tokens.keys, tokens.kinds, tokens.capitals, tokens.starts, tokens.bounds)
        ]
        if not len(soft):
            return self._scopes(tokens)
        # The notes are read without these breaks, which then take the assertion of the token before them.
        kept = np.delete(np.arange(len(tokens.keys)), soft)
        columns = (column.take(kept, axis=0) for column in tokens[:-1])
        joined = Tokens._make([*columns, kept.searchsorted(tokens.bounds)])
        places, excess = soft - np.arange(len(soft)), np.zeros(len(kept), np.int32)
        excess[places] = joined.starts[places] - joined.ends[places - 1] - 1  # each reads as one space
        excess = excess.cumsum(dtype=np.int32)
        found = self._scopes(joined._replace(starts=joined.starts - excess, ends=joined.ends - excess))
        assertions, cues = (np.insert(own, places, own[places - 1]) for own in found[:2])
        return Scopes(assertions, cues, kept[found.firsts], kept[found.stops - 1] + 1)

    def _scopes(self, tokens: Tokens) -> Scopes:
        phrases, roles = _table(tuple(self._lists.items()), bool((tokens.kinds == HAN).any()))
        matches = phrases.find(tokens)
        marks, cues = mark_scopes(tokens, matches, roles, self._reads_layout)
        return Scopes(marks, cues, matches.firsts, matches.stops)

    def state(self) -> State:
        return State(dict(self._lists))

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.facts)


@cache
def _table(lists: tuple[tuple[str, str], ...], chinese: bool) -> tuple[Phrases, Array]:
    """The phrases, and their roles and assertions. Notes without Chinese start sooner without its lists."""
    roles: dict[str, int] = {}
    for name, phrases in lists:
        group, role = name.split(".")
        bits = (
            1 << ROLES.index(role)
            | (ASSERTIONS.index(group) if group in ASSERTIONS else 0) << ASSERTION_SHIFT
        )
        bits |= IMPLIED.get(role, 0)
        for phrase in phrases.split("|"):
            if chinese or not _CHINESE.search(phrase):
                roles[phrase] = roles.get(phrase, 0) | bits
    return Phrases(list(roles)), np.array(list(roles.values()), np.int64)
