"""How far a cue reaches along its sentence. Every walk is bounded, so time is linear in a note's length."""

from nosos.entities.assertion.lines import is_wrapped
from nosos.entities.assertion.roles import (
    ANSWERED,
    ASSERTION_BITS,
    AUXILIARY,
    BRIDGE,
    CLAUSE,
    CLOSE,
    CLOSER,
    COLON,
    COMMA,
    COMPANION,
    CONFIRMER,
    CUE,
    CUE_IN_PLACE,
    DANGLING,
    DENIABLE,
    END,
    FILLER,
    FIRM_LABEL,
    ITEM,
    JOIN,
    LAST,
    LIMIT,
    LINK,
    LIST,
    LONGEST_SCOPE,
    MARK,
    NOW,
    ONSET,
    OPEN,
    OWN_ITEM,
    PAUSE,
    PREPOSITION,
    REPLY,
    SHORT_ITEM,
    SIGN,
    SUBJECT,
    TAG,
    TURN,
    WIDENING,
    Note,
    assertion_of,
    is_hyphen,
    kind_at,
)
from nosos.entities.entity import FAMILY, HISTORICAL, HYPOTHETICAL, NEGATED, UNCERTAIN
from nosos.runtime.compiled import kernel_helper
from nosos.text.characters import HAN, LINE_BREAK, NUMBER, PUNCTUATION, WORD

ITEM_WORDS, ITEM_CHARACTERS = 14, 6
LIST_WORDS, LIST_CHARACTERS = 28, 14  # an item after a cue that opens lists
# Roles that the words of a bare finding may have.
_PLAIN = PREPOSITION | COMPANION | DENIABLE | BRIDGE | CONFIRMER | DANGLING | CUE_IN_PLACE | ASSERTION_BITS


@kernel_helper
def forward(note: Note, start: int, cue: int, assertion: int) -> int:
    """The token after the findings that follow a cue."""
    roles, kinds, high = note.roles, note.kinds, note.high
    stoppers = END | TURN
    if assertion != HYPOTHETICAL or cue & ITEM:
        stoppers |= CLAUSE | AUXILIARY
    if assertion in (HISTORICAL, FAMILY):
        stoppers |= NOW
    words, characters = (LIST_WORDS, LIST_CHARACTERS) if cue & LIST else (ITEM_WORDS, ITEM_CHARACTERS)
    begun, length, depth = False, 0, 0
    last = min(high, start + LONGEST_SCOPE)
    below = start < high and roles[start - 1] & COLON != 0 and kinds[start] == LINE_BREAK
    for token in range(start, last):
        role, kind = roles[token], kinds[token]
        if below and _is_bullet(note, token):
            continue
        if not begun and role & (CLAUSE | AUXILIARY | LIMIT):  # "nor did he have"
            continue
        if not begun and role & DANGLING and role & TURN and assertion == UNCERTAIN:  # "possibly due to"
            continue
        if role & FILLER:
            length = 0
            continue
        if role & PAUSE and begun and roles[start - 1] & COLON and _list_goes_on(note, token, cue, stoppers):
            length = 0  # "denies: fever; rash"
            continue
        depth += int(role & OPEN != 0) - int(role & CLOSE != 0)
        if role & stoppers or depth < 0 or (begun and role & FIRM_LABEL):
            return token
        if role & COLON:
            return token - (begun and kinds[token - 1] == WORD)  # that word labels the next field
        if role & LIMIT and assertion in (NEGATED, UNCERTAIN) and not _or_follows(note, token, stoppers):
            return token
        if role & SUBJECT and not roles[token - 1] & (JOIN | FILLER):  # "if he walks he gets chest pain"
            return token
        if cue & ITEM and role & (COMMA | LIMIT) and not depth:
            return token
        if cue & MARK and role & MARK and not is_hyphen(note, token):  # "- fever + cough"
            return token
        if kind == LINE_BREAK:
            if below and (token == start or is_item(note, token + 1, start + 1)):
                length = 0
            elif not is_wrapped(note, token):
                return token
        elif role & (COMMA | JOIN):
            if not (begun and _list_goes_on(note, token, cue, stoppers)):
                return token
            length = 0
        else:
            begun, length = True, length + 1
            spaced = kind == kinds[token - 1] == HAN and note.starts[token] > note.ends[token - 1]
            if spaced or length > (characters if kind == HAN else words):
                return token
    return last


@kernel_helper
def _is_bullet(note: Note, token: int) -> bool:
    """A mark that opens a line, or a line's number and the mark after it."""
    kind, before = note.kinds[token], note.kinds[token - 1]
    if before == LINE_BREAK:
        return bool(
            not note.roles[token] & SIGN if kind == PUNCTUATION else kind == NUMBER and note.reads_layout
        )
    return bool(
        note.reads_layout and kind == PUNCTUATION and before == NUMBER and note.kinds[token - 2] == LINE_BREAK
    )


@kernel_helper
def is_item(note: Note, line: int, first_line: int) -> bool:
    """Whether a line goes on with a list: like the first, it has a bullet or is a bare finding."""
    roles, kinds, high = note.roles, note.kinds, note.high
    if line == high or kinds[first_line] == PUNCTUATION:
        return bool(line < high and kinds[line] == PUNCTUATION)
    if note.reads_layout and kinds[first_line] == NUMBER:
        return bool(kinds[line] == NUMBER)
    for start in (first_line, line):
        token = start
        while token < high and kinds[token] != LINE_BREAK:
            if kinds[token] not in (WORD, HAN) or roles[token] & ~_PLAIN or token - start == SHORT_ITEM:
                return False
            token += 1
        if token == start:
            return False
    return True


@kernel_helper
def _list_goes_on(note: Note, separator: int, cue: int, stoppers: int) -> bool:
    """Whether a comma or an "and" leads to one more item, and not to a statement of its own."""
    roles, kinds = note.roles, note.kinds
    quoted = roles[separator - 1] & FILLER != 0
    comma, chinese = roles[separator] & COMMA, kinds[separator - 1 - quoted] == HAN
    if roles[separator] & LAST or (chinese and not comma):
        return True
    closed = _or_follows(note, separator, stoppers)
    length = 0
    for token in range(separator + 1, min(note.high, separator + LONGEST_SCOPE // 4)):
        role = roles[token]
        if role & (SIGN | ANSWERED):  # "no rash, HIV (+)"
            return False
        if role & (END | TURN | COMMA | JOIN | LAST | OPEN | CLOSER) or kinds[token] == LINE_BREAK:
            break
        if _interrupts(role, stoppers):  # "no rash, skin is warm"
            return False
        if role & OWN_ITEM and not closed and (length == 0 or not role & PREPOSITION):
            return False  # "no rash, mild cough"
        length += kinds[token] != PUNCTUATION
    if chinese:  # Chinese has a mark of its own for lists
        return closed and cue & LIST != 0 and length <= ITEM_CHARACTERS
    return bool(closed or not comma or length <= (2 * SHORT_ITEM if cue & LIST else SHORT_ITEM))


@kernel_helper
def _or_follows(note: Note, start: int, stoppers: int) -> bool:
    """Whether the clause goes on to the word that closes a list, such as "or", 等 or a final 病史."""
    roles, kinds = note.roles, note.kinds
    for token in range(start + 1, min(note.high, start + LONGEST_SCOPE // 2)):
        role = roles[token]
        if role & LAST or (role & CLOSER and kind_at(note, token + 1) > HAN):
            return True
        if role & CLOSER and token + 1 < note.high and roles[token + 1] & (CLOSER | JOIN | LAST):
            continue
        if _interrupts(role, stoppers) or (kinds[token] == LINE_BREAK and not is_wrapped(note, token)):
            break
    return False


@kernel_helper
def _interrupts(role: int, stoppers: int) -> bool:
    return bool(role & (stoppers | COLON) or (role & CUE and not role & WIDENING))


@kernel_helper
def backward(note: Note, cue: int, cue_stop: int) -> tuple[int, int]:
    """The findings that come before a cue."""
    roles, kinds, low = note.roles, note.kinds, note.low
    stop = cue
    if cue > low and kinds[cue - 1] == PUNCTUATION:
        alone = kinds[cue] == WORD and (cue_stop == note.high or roles[cue_stop] & END)  # "Ileus, resolved."
        alone = alone or roles[cue] & TAG != 0
        stop -= int(roles[cue - 1] & (LINK | OPEN | (COMMA if alone else 0)) != 0)
    while stop > max(low, cue - SHORT_ITEM) and roles[stop - 1] & AUXILIARY:
        stop -= 1
    if stop > low and roles[stop - 1] & (JOIN | LIMIT | PREPOSITION):
        return stop, stop
    assertion = assertion_of(roles[cue_stop - 1])
    nearest_item, length, listed = -1, 0, False
    for token in range(stop - 1, max(low, stop - LONGEST_SCOPE) - 1, -1):
        role, kind = roles[token], kinds[token]
        if assertion == HISTORICAL and role & ONSET:  # "developed a cough two years ago" has not ended
            return stop, stop
        if role & (CLAUSE | AUXILIARY | CUE):  # "has a cough and the swab was negative" is no list
            return token + 1 if assertion == HYPOTHETICAL else max(nearest_item, token + 1), stop
        if role & (END | TURN | COLON) or (role & COMMA and not (listed and length <= SHORT_ITEM)):
            return token + 1, stop
        if (role & REPLY and not is_hyphen(note, token)) or (
            kind == LINE_BREAK and not is_wrapped(note, token)
        ):
            return token + 1, stop
        if role & (JOIN | COMMA):
            nearest_item, length, listed = max(nearest_item, token + 1), 0, kinds[token + 1] != HAN
        else:
            length += 1
            both_chinese = token + 1 < stop and kind == kinds[token + 1] == HAN
            spaced = both_chinese and note.starts[token + 1] > note.ends[token]
            if spaced or length > (ITEM_CHARACTERS + 2 if kind == HAN else ITEM_WORDS):
                return token + 1, stop
    return max(low, stop - LONGEST_SCOPE), stop
