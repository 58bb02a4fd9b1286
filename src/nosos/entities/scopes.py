"""How far a cue reaches. Every walk is bounded, so time is linear in a note's length."""

import numpy as np

from nosos.entities.entity import FAMILY, HISTORICAL, HYPOTHETICAL, NEGATED, UNCERTAIN
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel, kernel_helper
from nosos.text.characters import HAN, LINE_BREAK, NUMBER, PUNCTUATION, WORD

# What a listed phrase can be, one bit each (see docs/assertion.md). Saved models hold these names.
ROLES = (
    *("before", "list", "near", "after", "either", "answer", "prefix", "suffix", "relative", "heading"),
    *("end", "colon", "comma", "join", "last", "turn", "clause", "auxiliary", "limit", "own_item"),
    *("open", "close", "link", "companion", "preposition", "widening", "now", "section", "sign", "ignored"),
)
BEFORE, LIST, NEAR, AFTER, EITHER, ANSWER, PREFIX, SUFFIX, RELATIVE, HEADING = (1 << n for n in range(10))
END, COLON, COMMA, JOIN, LAST, TURN, CLAUSE, AUXILIARY, LIMIT, OWN_ITEM = (1 << n for n in range(10, 20))
OPEN, CLOSE, LINK, COMPANION, PREPOSITION, WIDENING, NOW, SECTION, SIGN = (1 << n for n in range(20, 29))
CUE = END - 1

# Lengths are in tokens. An item is one finding of a list.
ITEM_WORDS, ITEM_CHARACTERS = 14, 6
LIST_WORDS, LIST_CHARACTERS = 28, 14  # an item after a cue that opens lists
SHORT_ITEM = 4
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
    """The tokens that the cue from `first` up to `stop` speaks of."""
    roles, kinds, _, _, low, high = note
    role = roles[first]
    following, following_kind = (roles[stop], kinds[stop]) if stop < high else (END, LINE_BREAK)
    if role & HEADING and _is_heading(note, first, stop):
        return stop + 1, _section_stop(note, stop + 1)
    if role & PREFIX:
        return first + 1, _forward(note, first + 1, role, assertion) if role & BEFORE else stop
    if role & SUFFIX:
        return first, stop - 1
    if role & NEAR:
        return stop, _near(note, stop, assertion)
    if role & RELATIVE:
        start = _after_link(note, first, stop)
        return start, _forward(note, start, role, assertion) if start > stop else start
    if role & SIGN and following_kind <= HAN and _signs_lead(note, first):
        return stop, _forward(note, stop, role, assertion)
    if role & EITHER:
        start, end = _backward(note, first, stop)
        return (start, end) if start < end else (stop, _forward(note, stop, role, assertion))

    answers = role & ANSWER and first > low and kinds[first - 1] == PUNCTUATION and roles[first - 1] & LINK
    looks_back = answers or (role & AFTER and not following & COLON)
    complete = following_kind == LINE_BREAK or following & PREPOSITION  # "was ruled out by a scan"
    if role & (BEFORE | LIST) and not (looks_back and complete):
        start = stop + (following & COLON != 0)
        end = _forward(note, start, role, assertion)
        if end > start:
            return start, end
    return _backward(note, first, stop) if looks_back else (stop, stop)


@kernel_helper
def _signs_lead(note: Note, sign: int) -> bool:
    """Whether the statement opens with a sign, as in "(+) cough (-) fever"."""
    roles, kinds, _, _, low, _ = note
    token = sign
    while token > max(low, sign - LONGEST_SCOPE) and kinds[token - 1] != LINE_BREAK:
        breaks = END | COMMA | (COLON if kinds[max(token - 2, low)] == WORD else 0)
        if roles[token - 1] & breaks and not roles[token - 1] & SIGN:
            break
        token -= 1
    return bool(roles[token] & SIGN)


@kernel_helper
def _forward(note: Note, start: int, cue: int, assertion: int) -> int:
    """The token after the findings that follow a cue."""
    roles, kinds, starts, ends, _, high = note
    stoppers = END | TURN
    if assertion != HYPOTHETICAL:
        stoppers |= CLAUSE | AUXILIARY
    if assertion in (HISTORICAL, FAMILY):
        stoppers |= NOW
    words, characters = (LIST_WORDS, LIST_CHARACTERS) if cue & LIST else (ITEM_WORDS, ITEM_CHARACTERS)
    begun, length, depth = False, 0, 0
    last = min(high, start + LONGEST_SCOPE)
    below = start < high and roles[start - 1] & COLON != 0 and kinds[start] == LINE_BREAK
    for token in range(start, last):
        role, kind = roles[token], kinds[token]
        if below and kind == PUNCTUATION and kinds[token - 1] == LINE_BREAK and not role & SIGN:  # a bullet
            continue
        if not begun and role & (CLAUSE | AUXILIARY | LIMIT):  # "nor did he have"
            continue
        depth += int(role & OPEN != 0) - int(role & CLOSE != 0)
        if role & stoppers or depth < 0:
            return token
        if role & COLON:
            return token - (begun and kinds[token - 1] == WORD)  # that word labels the next field
        if role & LIMIT and assertion in (NEGATED, UNCERTAIN) and not _or_follows(note, token, stoppers):
            return token
        if kind == LINE_BREAK:
            if below and (token == start or _is_item(note, token + 1, start + 1)):
                length = 0
            elif not _wrapped(note, token):
                return token
        elif role & (COMMA | JOIN):
            if not (begun and _list_goes_on(note, token, cue, stoppers)):
                return token
            length = 0
        else:
            begun, length = True, length + 1
            spaced = kind == kinds[token - 1] == HAN and starts[token] > ends[token - 1]
            if spaced or length > (characters if kind == HAN else words):
                return token
    return last


@kernel_helper
def _is_item(note: Note, line: int, first_line: int) -> bool:
    """Whether a line goes on with a list: like the first, it has a bullet or is a bare finding."""
    roles, kinds, _, _, _, high = note
    if line == high or kinds[first_line] == PUNCTUATION:
        return bool(line < high and kinds[line] == PUNCTUATION)
    for start in (first_line, line):
        token = start
        while token < high and kinds[token] != LINE_BREAK:
            ordinary = kinds[token] in (WORD, HAN) and not roles[token] & ~(PREPOSITION | COMPANION)
            if not ordinary or token - start == SHORT_ITEM:
                return False
            token += 1
        if token == start:
            return False
    return True


@kernel_helper
def _near(note: Note, start: int, assertion: int) -> int:
    """A bare "not" reaches one word, or further in "not pale or jaundiced" and "not give a history of"."""
    roles, kinds, _, _, _, high = note
    word = start
    while word < min(high, start + SHORT_ITEM) and roles[word] & AUXILIARY:
        word += 1
    if word == high or kinds[word] != WORD:
        return start
    if word + 1 < high and roles[word + 1] & (LAST | WIDENING):
        return _forward(note, word, roles[start - 1], assertion)
    return word + 1


@kernel_helper
def _list_goes_on(note: Note, separator: int, cue: int, stoppers: int) -> bool:
    """Whether a comma or an "and" leads to one more item, and not to a statement of its own."""
    roles, kinds, _, _, _, high = note
    comma, chinese = roles[separator] & COMMA, kinds[separator - 1] == HAN
    if roles[separator] & LAST or (chinese and not comma):
        return True
    closed = _or_follows(note, separator, stoppers)
    length = 0
    for token in range(separator + 1, min(high, separator + LONGEST_SCOPE // 4)):
        role = roles[token]
        if role & SIGN:  # "no rash, HIV (+)"
            return False
        if role & (END | TURN | COMMA | JOIN | LAST | OPEN) or kinds[token] == LINE_BREAK:
            break
        if _interrupts(role, stoppers):  # "no rash, skin is warm"
            return False
        if (
            role & OWN_ITEM and not closed and (length == 0 or not role & PREPOSITION)
        ):  # "no rash, mild cough"
            return False
        length += kinds[token] != PUNCTUATION
    if chinese:  # Chinese has a mark of its own for lists
        return closed and cue & LIST != 0 and length <= ITEM_CHARACTERS
    return bool(closed or not comma or length <= (2 * SHORT_ITEM if cue & LIST else SHORT_ITEM))


@kernel_helper
def _or_follows(note: Note, start: int, stoppers: int) -> bool:
    """Whether the clause goes on to the word that closes a list, such as "or" or 等."""
    roles, kinds, _, _, _, high = note
    for token in range(start + 1, min(high, start + LONGEST_SCOPE // 2)):
        role = roles[token]
        if role & LAST:
            return True
        if _interrupts(role, stoppers) or (kinds[token] == LINE_BREAK and not _wrapped(note, token)):
            break
    return False


@kernel_helper
def _interrupts(role: int, stoppers: int) -> bool:
    return bool(role & (stoppers | COLON) or (role & CUE and not role & WIDENING))


@kernel_helper
def _backward(note: Note, cue: int, cue_stop: int) -> tuple[int, int]:
    """The findings that come before a cue."""
    roles, kinds, starts, ends, low, high = note
    stop = cue
    if cue > low and kinds[cue - 1] == PUNCTUATION:
        alone = kinds[cue] == WORD and (cue_stop == high or roles[cue_stop] & END)  # "Ileus, resolved."
        stop -= int(roles[cue - 1] & (LINK | OPEN | (COMMA if alone else 0)) != 0)
    while stop > max(low, cue - SHORT_ITEM) and roles[stop - 1] & AUXILIARY:
        stop -= 1
    if stop > low and roles[stop - 1] & (JOIN | LIMIT | PREPOSITION):
        return stop, stop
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
            spaced = token + 1 < stop and kind == kinds[token + 1] == HAN and starts[token + 1] > ends[token]
            if spaced or length > (ITEM_CHARACTERS + 2 if kind == HAN else ITEM_WORDS):
                return token + 1, stop
    return max(low, stop - LONGEST_SCOPE), stop


@kernel_helper
def _wrapped(note: Note, line_break: int) -> bool:
    """Whether a line break falls inside a sentence: the line ends on a word like "or", or is full."""
    roles, kinds, starts, _, low, high = note
    if line_break == low or line_break + 1 == high or kinds[line_break + 1] not in (WORD, HAN):
        return False
    if roles[line_break - 1] & (COMMA | JOIN | PREPOSITION | LIST) or roles[line_break + 1] & JOIN:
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
    statement, filled = start, False
    last = min(high, start + LONGEST_SECTION)
    for token in range(start, last):
        role = roles[token]
        opens = kinds[token - 1] in (LINE_BREAK, PUNCTUATION) and (filled or not role & CLAUSE)
        if role & NOW or (role & (SECTION | HEADING) and opens):
            return token
        if role & ANSWER and not filled and token + 1 < high and roles[token + 1] & END:  # "FH: none."
            return token
        if role & COLON and not roles[token - 1] & RELATIVE and token > start:
            return max(statement, token - (SHORT_ITEM if kinds[token - 1] == HAN else 1))
        if filled and kinds[token] == kinds[token - 1] == LINE_BREAK:
            return token
        if role & (END | COMMA) or kinds[token] == LINE_BREAK:
            statement = token + 1
        filled = filled or kinds[token] < PUNCTUATION
    return last
