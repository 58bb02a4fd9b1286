"""Which tokens each cue speaks of: first the shorthand of checklists, then the cues of prose."""

import numpy as np

from nosos.entities.assertion.checklists import answer_scope
from nosos.entities.assertion.headings import field_stop, is_field, is_heading, section_stop
from nosos.entities.assertion.reach import backward, forward
from nosos.entities.assertion.roles import (
    ADJACENT,
    AFTER,
    ANSWER,
    ANSWERED,
    AUXILIARY,
    BEFORE,
    BETWEEN,
    BRIDGE,
    CLAUSE,
    CLOSE,
    COLON,
    COMMA,
    COMPANION,
    CONFIRMER,
    CUE,
    CUE_IN_PLACE,
    DENIABLE,
    EITHER,
    END,
    FIELD,
    HEADING,
    ITEM,
    JOIN,
    LAST,
    LINK,
    LIST,
    LONGEST_SCOPE,
    MARK,
    NEAR,
    ONSET,
    OPEN,
    OPENER,
    PREFIX,
    PREPOSITION,
    PREVIOUS,
    QUERY,
    RELATIVE,
    REPLY,
    SHORT_ITEM,
    SHORTHAND,
    SIGN,
    SUFFIX,
    TAG,
    TURN,
    WIDENING,
    Note,
    assertion_of,
    gap_before,
    is_hyphen,
    kind_at,
    role_at,
)
from nosos.entities.assertion.signs import query_scope, sign_scope
from nosos.entities.entity import UNCERTAIN
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel_helper, kernel_in_place
from nosos.text.characters import HAN, LINE_BREAK, NUMBER, PUNCTUATION, WORD
from nosos.text.phrases import Matches
from nosos.text.tokens import Tokens

# Where scopes overlap the higher rank wins: "no family history of gout" is negated, "if no fever" is not.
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
            (start, end), assertion = _scope(note, first, stops[match]), assertion_of(role)
        for token in range(start, end):
            if RANKS[assertion] >= RANKS[assertions[token]]:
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


@kernel_helper
def _scope(note: Note, first: int, stop: int) -> tuple[int, int]:
    """The tokens that the cue from `first` up to `stop` speaks of."""
    roles = note.roles
    role, assertion = roles[first], assertion_of(roles[first])
    following, following_kind = role_at(note, stop), kind_at(note, stop)
    if role & HEADING and is_heading(note, first, stop):
        return stop + 1, section_stop(note, stop + 1)
    if role & CUE_IN_PLACE:
        start, end = _scope_in_place(note, first, stop)
        if start < end or not role & CUE:
            return start, end
    if role & PREFIX:
        return first + 1, forward(note, first + 1, role, assertion) if role & BEFORE else stop
    if role & SUFFIX:
        return first, stop - 1
    if role & NEAR:
        return stop, _near(note, stop, assertion)
    if role & RELATIVE:
        start = _after_link(note, first, stop)
        return start, forward(note, start, role, assertion) if start > stop else start
    if role & SIGN and following_kind <= HAN and _signs_lead(note, first):
        return stop, forward(note, stop, role, assertion)
    if role & EITHER:
        start, end = backward(note, first, stop)
        return (start, end) if start < end else (stop, forward(note, stop, role & ~MARK, assertion))

    answers = role & ANSWER and kind_at(note, first - 1) == PUNCTUATION and roles[first - 1] & LINK
    looks_back = answers or (role & AFTER and not following & COLON)
    complete = following_kind == LINE_BREAK or following & PREPOSITION  # "was ruled out by a scan"
    if role & (BEFORE | LIST) and not (looks_back and complete):
        start = stop + (following & COLON != 0)
        end = forward(note, start, role, assertion)
        if end > start:
            return start, end
    return backward(note, first, stop) if looks_back else (stop, stop)


@kernel_helper
def _scope_in_place(note: Note, first: int, stop: int) -> tuple[int, int]:
    """The scope of a phrase that is a cue only in the right place. Elsewhere it is empty."""
    role, assertion = note.roles[first], assertion_of(note.roles[first])
    after_word = kind_at(note, first - 1) in (WORD, HAN)
    if role & FIELD and is_field(note, first, stop) and not note.roles[stop] & ANSWERED:
        return first, field_stop(note, stop + 1)  # "Allergies" is no finding either
    if role & TAG and _is_tag(note, first, stop):
        return backward(note, first - int(role_at(note, first - 1) & PREPOSITION != 0), stop)
    if role & ITEM:
        return stop, forward(note, stop, role, assertion)
    if role & PREVIOUS and after_word:
        return first - 1, first
    if role & BETWEEN and after_word and kind_at(note, stop) in (WORD, HAN):
        return backward(note, first, stop)[0], forward(note, stop, ITEM, assertion)
    if role & ADJACENT:
        return stop, _denied_stop(note, stop)
    if role & OPENER:
        return stop, _confirmed_stop(note, first, stop)
    return stop, stop


@kernel_helper
def _is_tag(note: Note, first: int, stop: int) -> bool:
    """Whether a phrase stands alone after a finding: "asthma (past)", "gout - father", "stroke 2015"."""
    if kind_at(note, stop) != LINE_BREAK and not note.roles[stop] & (END | COMMA | CLOSE):
        return False
    if kind_at(note, first - 1) == PUNCTUATION:
        return role_at(note, first - 1) & (OPEN | LINK) != 0
    if note.kinds[first] == NUMBER:  # a year, unless it ends a date
        return kind_at(note, first - 1) == WORD and kind_at(note, first - 2) != NUMBER
    return assertion_of(note.roles[first]) == UNCERTAIN


@kernel_helper
def _denied_stop(note: Note, start: int) -> int:
    """不 denies a listed complaint, as in 不咳嗽 and 不怎么头痛, and nothing else: 不舒服 is a complaint."""
    token = start
    while token < start + 2 * SHORT_ITEM and role_at(note, token) & (BRIDGE | DENIABLE) == BRIDGE:
        token += 1
    stop = token
    while stop < token + SHORT_ITEM and role_at(note, stop) & DENIABLE and not gap_before(note, stop):
        stop += 1
    return (
        stop if stop > token and not role_at(note, stop) & ONSET else start
    )  # 没发烧之前 is "before the fever"


@kernel_helper
def _confirmed_stop(note: Note, first: int, stop: int) -> int:
    """The end of a scope that a later word must confirm: "should a rash occur", 母亲因胃癌去世."""
    roles, assertion = note.roles, assertion_of(note.roles[first])
    relative = roles[first] & RELATIVE
    if relative and (
        role_at(note, first - 1) & (COMPANION | CLAUSE) or _after_link(note, first, stop) > stop
    ):
        return stop
    reach = SHORT_ITEM if relative and note.kinds[first] == WORD else 4 * SHORT_ITEM
    for token in range(stop, min(note.high, stop + reach)):
        role = roles[token]
        if role & CONFIRMER and assertion_of(role) == assertion:
            awaits_subject = token == stop and not relative and note.kinds[first] == WORD  # "should return"
            return stop if awaits_subject else forward(note, token, LIST if not relative else 0, assertion)
        if role & (END | TURN | CLAUSE | AUXILIARY) or note.kinds[token] == LINE_BREAK:
            break
        if role & COMMA and note.kinds[first] == HAN:
            break
    return stop


@kernel_helper
def _signs_lead(note: Note, sign: int) -> bool:
    """Whether the statement opens with a sign, as in "(+) cough (-) fever"."""
    roles, kinds, low = note.roles, note.kinds, note.low
    token = sign
    while token > max(low, sign - LONGEST_SCOPE) and kinds[token - 1] != LINE_BREAK:
        breaks = END | COMMA | (COLON if kinds[max(token - 2, low)] == WORD else 0)
        if roles[token - 1] & breaks and not roles[token - 1] & SIGN:
            break
        token -= 1
    return bool(roles[token] & SIGN)


@kernel_helper
def _near(note: Note, start: int, assertion: int) -> int:
    """A bare "not" reaches one word, or further in "not pale or jaundiced" and "not give a history of"."""
    roles = note.roles
    word = start
    while word < min(note.high, start + SHORT_ITEM) and roles[word] & AUXILIARY:
        word += 1
    if kind_at(note, word) != WORD:
        return start
    if role_at(note, word + 1) & (LAST | WIDENING):
        return forward(note, word, roles[start - 1], assertion)
    return word + 1


@kernel_helper
def _after_link(note: Note, first: int, stop: int) -> int:
    """Where a relative's illness starts, or `stop` if they only tell of the patient or come along."""
    roles, high = note.roles, note.high
    if role_at(note, first - 1) & COMPANION:
        return stop
    for token in range(stop, min(high, stop + SHORT_ITEM)):
        if roles[token] & LINK:
            while token < min(high, stop + 2 * SHORT_ITEM) and roles[token] & LINK:
                token += 1
            return token
        if not roles[token] & (AUXILIARY | JOIN | RELATIVE) and note.kinds[token] != NUMBER:
            break
    return stop
