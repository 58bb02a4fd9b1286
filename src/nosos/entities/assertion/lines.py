"""Which line breaks fall inside a sentence."""

import numpy as np

from nosos.entities.assertion.roles import (
    AFTER,
    AUXILIARY,
    BEFORE,
    CLAUSE,
    COMMA,
    DANGLING,
    EITHER,
    JOIN,
    LIMIT,
    LIST,
    NEAR,
    PREPOSITION,
    REPLY,
    Note,
    assertion_of,
    kind_at,
)
from nosos.entities.entity import NEGATED
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel, kernel_helper
from nosos.text.characters import HAN, LINE_BREAK, NUMBER, WORD

FULL_LINE = 60  # columns
_LONG_LINE = 40
_FULL_STOP = ord(".")


@kernel
def soft_breaks(
    breaks: Array, keys: Array, kinds: Array, capitals: Array, starts: Array, bounds: Array
) -> Array:
    """Which line breaks only the wrapping of prose explains, so that a cue may be read across them.

    A sentence that began with a capital goes on in lower case, after a long line or up to a full stop.
    """
    soft = np.zeros(len(breaks), np.bool_)
    row = 0
    for number, token in enumerate(breaks):
        while bounds[row + 1] <= token:
            row += 1
        low, high = bounds[row], bounds[row + 1]
        if not low < token < high - 1 or kinds[token - 1] > NUMBER or kinds[token + 1] != WORD:
            continue
        first = max(low, breaks[number - 1] + 1) if number else low
        stop = min(high, breaks[number + 1]) if number + 1 < len(breaks) else high
        began = capitals[first:token].any() or (first > low and soft[number - 1])
        if began and not capitals[token + 1]:
            soft[number] = (
                starts[token] - starts[first] >= _LONG_LINE or (keys[token:stop] == _FULL_STOP).any()
            )
    return soft


@kernel_helper
def is_wrapped(note: Note, line_break: int) -> bool:
    """Whether the sentence goes on: the line ends on a word like "or", or is full."""
    roles, kinds, capitals = note.roles, note.kinds, note.capitals
    if line_break == note.low or line_break + 1 == note.high or kinds[line_break + 1] not in (WORD, HAN):
        return False
    last, following = roles[line_break - 1], roles[line_break + 1]
    lower_case = kinds[line_break + 1] == WORD and not capitals[line_break + 1]
    if last & REPLY and not lower_case and _is_label(note, line_break - 2):  # "PMH nil"
        return False
    if last & (COMMA | JOIN | PREPOSITION | LIST | DANGLING) or following & JOIN:
        return True
    if note.reads_layout:
        awaits = last & (BEFORE | NEAR) and not last & (AFTER | EITHER)
        if (awaits and assertion_of(last) == NEGATED) or (lower_case and following & PREPOSITION):
            return True
        if kinds[line_break - 1] == WORD and not capitals[line_break - 1] and capitals[line_break + 1]:
            return False
    columns = FULL_LINE // 2 if kinds[line_break - 1] == HAN else FULL_LINE
    for token in range(line_break - 1, note.low - 1, -1):
        if kinds[token] == LINE_BREAK:
            return False
        if note.starts[line_break] - note.starts[token] >= columns:
            return True
    return False


@kernel_helper
def _is_label(note: Note, token: int) -> bool:
    return kind_at(note, token) <= HAN and not note.roles[token] & (CLAUSE | AUXILIARY | LIMIT | JOIN | LIST)
