"""Which tokens each cue speaks of: first the shorthand of checklists, then the cues of prose."""

import numpy as np

from nosos.entities.assertion.checklists import answer_scope
from nosos.entities.assertion.context import denial_before, denied_verb_scope
from nosos.entities.assertion.prose import cue_scope
from nosos.entities.assertion.roles import (
    ANSWERED,
    CUE,
    CUE_IN_PLACE,
    EXCLUSION,
    LINK,
    MARK,
    OBSERVED,
    PREFIX,
    QUERY,
    REPLY,
    SHORTHAND,
    SUFFIX,
    Note,
    assertion_of,
    is_hyphen,
)
from nosos.entities.assertion.signs import query_scope, sign_scope
from nosos.entities.entity import PRESENT
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel_helper, kernel_in_place
from nosos.text.characters import LINE_BREAK, NUMBER, PUNCTUATION
from nosos.text.phrases import Matches
from nosos.text.tokens import Tokens

# Where scopes overlap the higher rank wins: "no family history of gout" is negated, "if no fever" is not.
# A cue of presence undoes the others: "never had pain this bad".
RANKS = (0, 4, 3, 1, 2, 5)


def mark_scopes(tokens: Tokens, matches: Matches, roles_of: Array, reads_layout: bool) -> tuple[Array, Array]:
    """Each token's assertion and, unless it is present, the number of the match that is its cue.

    The match of "non-tender" or "pain free" is narrowed to the one token that is the cue.
    """
    count = len(tokens.kinds)
    notes = Note(
        np.zeros(count, np.int64),
        tokens.kinds,
        tokens.capitals,
        tokens.starts,
        tokens.ends,
        0,
        count,
        reads_layout,
    )
    assertions, cues = np.zeros(count, np.int8), np.zeros(count, np.int32)
    roles = roles_of.take(matches.phrases)
    cue_matches = np.empty(len(roles), np.int64)
    _mark_scopes(assertions, cues, cue_matches, notes, tokens.bounds, (roles, matches.firsts, matches.stops))
    return assertions, cues


@kernel_in_place
def _mark_scopes(
    assertions: Array,
    cues: Array,
    cue_matches: Array,
    notes: Note,
    bounds: Array,
    matches: tuple[Array, Array, Array],
) -> None:
    _, firsts, stops = matches
    count = _give_roles(notes, matches, cue_matches)
    row, low, high = len(bounds) - 2, 0, 0
    for step in range(2 * count):
        shorthand = step < count  # read backwards, before the rest
        match = cue_matches[count - 1 - step if shorthand else step - count]
        first, role = firsts[match], notes.roles[firsts[match]]
        if role & ANSWERED or not role & (SHORTHAND if shorthand else CUE | CUE_IN_PLACE):
            continue
        if not low <= first < high:
            while not bounds[row] <= first < bounds[row + 1]:
                row += 1 if first >= bounds[row] else -1
            low, high = bounds[row], bounds[row + 1]
            while notes.reads_layout and notes.kinds[low] == LINE_BREAK:
                low += 1
            while notes.reads_layout and notes.kinds[high - 1] == LINE_BREAK:
                high -= 1
        note = Note(
            notes.roles, notes.kinds, notes.capitals, notes.starts, notes.ends, low, high, notes.reads_layout
        )
        if shorthand:
            start, end, assertion = _shorthand_scope(note, first, stops[match])
        else:
            start, end, assertion = _prose_scope(note, first, stops[match])
        for token in range(start, end):
            if RANKS[assertion] >= RANKS[assertions[token]] or (assertion == PRESENT and not shorthand):
                assertions[token], cues[token] = assertion, match
        if role & (PREFIX | SUFFIX) and not shorthand:
            firsts[match] = first if role & PREFIX else stops[match] - 1
            stops[match] = firsts[match] + 1


@kernel_helper
def _give_roles(notes: Note, matches: tuple[Array, Array, Array], cue_matches: Array) -> int:
    """Gives tokens the roles of their phrases, and lists and counts the matches that may be cues."""
    roles, firsts, stops = matches
    kinds, count = notes.kinds, 0
    for match in range(len(roles)):
        first, role = firsts[match], roles[match]
        # Offsets restart in each note, so this never joins two.
        joins = kinds[first] == PUNCTUATION and is_hyphen(notes, first)
        if joins and kinds[first - 1] == kinds[first + 1] == NUMBER:  # the mark in 38.5, 1,000 or 10:30
            continue
        notes.roles[first] = role
        for token in range(first + 1, stops[match]):
            notes.roles[token] = role
        cue_matches[count] = match
        count += role & (CUE | CUE_IN_PLACE | SHORTHAND) != 0 and not (joins and role & LINK)
    return count


@kernel_helper
def _prose_scope(note: Note, first: int, stop: int) -> tuple[int, int, int]:
    role = note.roles[first]
    denial = denial_before(note, first) if role & (EXCLUSION | OBSERVED) else first
    if denial < first:
        return denied_verb_scope(note, denial, first, stop)
    start, end = cue_scope(note, first, stop)
    return start, end, assertion_of(role)


@kernel_helper
def _shorthand_scope(note: Note, first: int, stop: int) -> tuple[int, int, int]:
    role = note.roles[first]
    if role & REPLY:
        start, end, assertion = answer_scope(note, first, stop)
        if note.roles[first] & ANSWERED:
            return start, end, assertion
    if role & (MARK | QUERY):
        start, end = sign_scope(note, first, stop) if role & MARK else query_scope(note, first, stop)
        return start, end, assertion_of(role)
    return stop, stop, assertion_of(role)
