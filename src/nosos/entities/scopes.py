"""How far a cue reaches. Every walk is bounded, so time is linear in a note's length."""

import numpy as np

from nosos.arrays import Array
from nosos.compiled import kernel, kernel_helper
from nosos.entities.entity import FAMILY, HISTORICAL, HYPOTHETICAL, NEGATED, UNCERTAIN
from nosos.text.characters import HAN, LINE_BREAK, NUMBER, PUNCTUATION, WORD

# What a listed phrase can be, one bit each. docs/assertion.md describes them.
ROLES = (
    *("before", "list", "near", "after", "answer", "prefix", "suffix", "relative", "heading"),
    *("end", "colon", "comma", "join", "last", "turn", "clause", "auxiliary", "limit", "own_item"),
    *("link", "companion", "dangling", "now", "section", "ignored"),
)
BEFORE, LIST, NEAR, AFTER, ANSWER, PREFIX, SUFFIX, RELATIVE, HEADING = (1 << bit for bit in range(9))
END, COLON, COMMA, JOIN, LAST, TURN, CLAUSE, AUXILIARY, LIMIT, OWN_ITEM = (1 << bit for bit in range(9, 19))
LINK, COMPANION, DANGLING, NOW, SECTION = (1 << bit for bit in range(19, 24))
CUE = END - 1

# Lengths are in tokens. An item is one finding of a list.
ITEM_WORDS, ITEM_CHARACTERS, LIST_CHARACTERS, SHORT_ITEM = 12, 7, 14, 4
LONGEST_SCOPE, LONGEST_SECTION = 80, 200
WRAPPED_COLUMNS = 60

# Where scopes overlap the higher rank wins: "no family history of gout" is negated, "if no fever" is not.
RANKS = (0, 4, 3, 1, 2, 5)

# Each token's roles, kind, start and end, then the first token of the note and the one after its last.
Note = tuple[Array, Array, Array, Array, int, int]


@kernel
def mark_scopes(
    kinds: Array,
    starts: Array,
    ends: Array,
    bounds: Array,
    matches: tuple[Array, Array, Array],
    roles_of: Array,
    assertion_of: Array,
) -> tuple[Array, Array]:
    """Each token's assertion and, unless it is present, the number of the match that is its cue."""
    phrases, firsts, stops = matches
    roles = np.zeros(len(kinds), np.int32)
    for match in range(len(phrases)):
        first = firsts[match]
        if not (kinds[first] == PUNCTUATION and _inside_number(kinds, starts, ends, first)):
            for token in range(first, stops[match]):
                roles[token] = roles_of[phrases[match]]

    assertions = np.zeros(len(kinds), np.int8)
    cues = np.zeros(len(kinds), np.int32)
    row = 0
    for match in range(len(phrases)):
        if roles[firsts[match]] & CUE:
            while bounds[row + 1] <= firsts[match]:
                row += 1
            note = (roles, kinds, starts, ends, bounds[row], bounds[row + 1])
            assertion = assertion_of[phrases[match]]
            first, stop = _scope(note, firsts[match], stops[match], assertion)
            for token in range(first, stop):
                if RANKS[assertion] >= RANKS[assertions[token]]:
                    assertions[token], cues[token] = assertion, match
    return assertions, cues


@kernel_helper
def _inside_number(kinds: Array, starts: Array, ends: Array, token: int) -> bool:
    """The mark in 38.5, 1,000 or 10:30. Offsets restart in each note, so this never joins two."""
    return bool(
        0 < token < len(kinds) - 1
        and kinds[token - 1] == kinds[token + 1] == NUMBER
        and ends[token - 1] == starts[token]
        and ends[token] == starts[token + 1]
    )


@kernel_helper
def _scope(note: Note, first: int, stop: int, assertion: int) -> tuple[int, int]:
    roles, kinds, _, _, low, high = note
    role = roles[first]
    if role & HEADING and _is_heading(note, first, stop):
        return stop, _section_stop(note, stop)
    if role & PREFIX:
        return first + 1, stop
    if role & SUFFIX:
        return first, stop - 1
    if role & NEAR:
        return stop, stop + (stop < high and kinds[stop] == WORD)
    if role & RELATIVE:
        start = _after_link(note, first, stop)
        return start, _forward(note, start, role, assertion) if start > stop else start
    answers = role & ANSWER and first > low and kinds[first - 1] == PUNCTUATION and roles[first - 1] & LINK
    if role & (BEFORE | LIST) and not (answers and stop < high and kinds[stop] == LINE_BREAK):
        start = stop + (stop < high and roles[stop] & COLON != 0)
        reached = _forward(note, start, role, assertion)
        if reached > start:
            return start, reached
    if answers or role & AFTER:
        return _backward(note, first)
    return stop, stop


@kernel_helper
def _forward(note: Note, start: int, cue: int, assertion: int) -> int:
    """The token after the findings that follow a cue."""
    roles, kinds, starts, ends, _, high = note
    stoppers = END | TURN | SECTION
    if assertion != HYPOTHETICAL:
        stoppers |= CLAUSE | AUXILIARY
    if assertion in (NEGATED, UNCERTAIN):
        stoppers |= LIMIT
    if assertion in (HISTORICAL, FAMILY):
        stoppers |= NOW
    characters = LIST_CHARACTERS if cue & LIST else ITEM_CHARACTERS
    length = 0
    for token in range(start, min(high, start + LONGEST_SCOPE)):
        role, kind = roles[token], kinds[token]
        if role & COLON:
            return token - (token > start and kinds[token - 1] == WORD)  # that word labels the next field
        if role & stoppers and not (token == start and role & (CLAUSE | AUXILIARY | LIMIT)):
            return token
        if kind == LINE_BREAK:
            if token > start and not _wrapped(note, token):
                return token
            if token == start and token + 1 < high and kinds[token + 1] == LINE_BREAK:
                return token
        elif role & COMMA:
            if token == start or not _list_goes_on(note, token, cue, stoppers):
                return token
            length = 0
        elif role & JOIN:
            length = 0
        else:
            length += 1
            spaced = kind == kinds[token - 1] == HAN and starts[token] > ends[token - 1]
            if spaced or length > (characters if kind == HAN else ITEM_WORDS):
                return token
    return min(high, start + LONGEST_SCOPE)


@kernel_helper
def _list_goes_on(note: Note, comma: int, cue: int, stoppers: int) -> bool:
    """Whether a comma leads to one more item, and not to a new statement."""
    roles, kinds, _, _, _, high = note
    length, items, closed = 0, 0, False
    for token in range(comma + 1, min(high, comma + LONGEST_SCOPE // 2)):
        role = roles[token]
        if role & LAST:
            closed = True
            break
        if role & (END | TURN | LIMIT) or (kinds[token] == LINE_BREAK and not _wrapped(note, token)):
            break
        if role & (stoppers | OWN_ITEM | COLON | CUE):
            if items == 0:
                return False
            break
        if role & (COMMA | JOIN):
            items += 1
        elif items == 0 and kinds[token] != PUNCTUATION:
            length += 1
    if kinds[comma - 1] == HAN:  # Chinese has a mark of its own for lists
        return closed and cue & LIST != 0 and length <= ITEM_CHARACTERS
    return length <= (2 * SHORT_ITEM if closed else SHORT_ITEM)


@kernel_helper
def _backward(note: Note, cue: int) -> tuple[int, int]:
    """The findings that come before a cue."""
    roles, kinds, starts, ends, low, _ = note
    stop = cue
    while stop > max(low, cue - SHORT_ITEM) and roles[stop - 1] & (AUXILIARY | LINK):
        stop -= 1
    nearest_item, length, listed = -1, 0, False
    for token in range(stop - 1, max(low, stop - LONGEST_SCOPE) - 1, -1):
        role, kind = roles[token], kinds[token]
        if role & (CLAUSE | AUXILIARY | CUE):  # "has a cough and the swab was negative" is no list
            return max(nearest_item, token + 1), stop
        if role & (END | TURN | COLON) or (role & COMMA and not (listed and length <= SHORT_ITEM)):
            return token + 1, stop
        if kind == LINE_BREAK and not _wrapped(note, token):
            return token + 1, stop
        if role & (JOIN | COMMA):
            nearest_item, length, listed = max(nearest_item, token + 1), 0, kinds[token + 1] != HAN
        else:
            length += 1
            spaced = token + 1 < stop and HAN in (kind, kinds[token + 1]) and starts[token + 1] > ends[token]
            if spaced or length > (ITEM_CHARACTERS + 2 if kind == HAN else ITEM_WORDS):
                return token + 1, stop
    return max(low, stop - LONGEST_SCOPE), stop


@kernel_helper
def _wrapped(note: Note, line_break: int) -> bool:
    """Whether a line break falls inside a sentence: the line ends on a word like "or", or is full."""
    roles, kinds, starts, _, low, high = note
    if line_break == low or line_break + 1 == high or kinds[line_break + 1] not in (WORD, HAN):
        return False
    if roles[line_break - 1] & (COMMA | JOIN | DANGLING) or roles[line_break + 1] & JOIN:
        return True
    columns = WRAPPED_COLUMNS // 2 if kinds[line_break - 1] == HAN else WRAPPED_COLUMNS
    for token in range(line_break - 1, low - 1, -1):
        if kinds[token] == LINE_BREAK:
            return False
        if starts[line_break] - starts[token] >= columns:
            return True
    return False


@kernel_helper
def _after_link(note: Note, first: int, stop: int) -> int:
    """Where a relative's illness starts, or `stop` if they only tell of the patient or come along."""
    roles, kinds, _, _, low, high = note
    if first > low and roles[first - 1] & COMPANION:
        return stop
    for token in range(stop, min(high, stop + SHORT_ITEM)):
        if roles[token] & LINK:
            while token < min(high, stop + 2 * SHORT_ITEM) and roles[token] & LINK:
                token += 1
            return token
        if not roles[token] & (AUXILIARY | JOIN | RELATIVE) and kinds[token] != NUMBER:
            break
    return stop


@kernel_helper
def _is_heading(note: Note, first: int, stop: int) -> bool:
    roles, kinds, _, _, low, high = note
    if stop == high:
        return False
    starts_line = first == low or kinds[first - 1] in (LINE_BREAK, PUNCTUATION)
    return bool(roles[stop] & COLON or (starts_line and kinds[stop] == LINE_BREAK))


@kernel_helper
def _section_stop(note: Note, start: int) -> int:
    """A section runs to a blank line, the next heading or label, or a word that returns to the present."""
    roles, kinds, _, _, _, high = note
    statement, filled = start + 1, False
    for token in range(start + 1, min(high, start + LONGEST_SECTION)):
        role = roles[token]
        if role & (SECTION | HEADING | NOW):
            return token
        if role & COLON and not roles[token - 1] & RELATIVE:
            return max(statement, token - SHORT_ITEM)
        if filled and kinds[token] == kinds[token - 1] == LINE_BREAK:
            return token
        if role & (END | COMMA) or kinds[token] == LINE_BREAK:
            statement = token + 1
        filled = filled or kinds[token] < PUNCTUATION
    return min(high, start + LONGEST_SECTION)
