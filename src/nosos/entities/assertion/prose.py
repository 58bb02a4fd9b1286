"""The scope of a cue in prose, by its role."""

from nosos.entities.assertion.context import after_link, scope_in_place
from nosos.entities.assertion.headings import is_heading, section_stop
from nosos.entities.assertion.reach import backward, forward
from nosos.entities.assertion.roles import (
    AFTER,
    ANSWER,
    AUXILIARY,
    BEFORE,
    COLON,
    COMMA,
    CUE,
    CUE_IN_PLACE,
    DANGLING,
    EITHER,
    END,
    FILLER,
    HEADING,
    LAST,
    LINK,
    LIST,
    LONGEST_SCOPE,
    MARK,
    NEAR,
    ONSET,
    PREFIX,
    PREPOSITION,
    RELATIVE,
    SHORT_ITEM,
    SIGN,
    SUFFIX,
    WIDENING,
    Note,
    assertion_of,
    kind_at,
    role_at,
)
from nosos.entities.entity import HISTORICAL, HYPOTHETICAL
from nosos.runtime.compiled import kernel_helper
from nosos.text.characters import HAN, LINE_BREAK, PUNCTUATION, WORD


@kernel_helper
def cue_scope(note: Note, first: int, stop: int) -> tuple[int, int]:
    """The tokens that the cue from `first` up to `stop` speaks of."""
    roles = note.roles
    role, assertion = roles[first], assertion_of(roles[first])
    following, following_kind = role_at(note, stop), kind_at(note, stop)
    if role & HEADING and is_heading(note, first, stop):
        return stop + 1, section_stop(note, stop + 1)
    if role & CUE_IN_PLACE:
        start, end = scope_in_place(note, first, stop)
        if start < end or not role & CUE:
            return start, end
    if role & PREFIX:
        return first + 1, forward(note, first + 1, role, assertion) if role & BEFORE else stop
    if role & SUFFIX:
        return first, stop - 1
    if role & NEAR:
        return stop, _near(note, stop, assertion)
    if role & RELATIVE:
        start = after_link(note, first, stop)
        return start, forward(note, start, role, assertion) if start > stop else start
    if role & SIGN and following_kind <= HAN and _signs_lead(note, first):
        return stop, forward(note, stop, role, assertion)
    if role & EITHER and role & MARK and following & COLON:  # "Neg: rash, itch"
        return stop + 1, forward(note, stop + 1, LIST, assertion)
    if role & EITHER:
        start, end = backward(note, first, stop)
        return (start, end) if start < end else (stop, forward(note, stop, role & ~MARK, assertion))

    answers = role & ANSWER and kind_at(note, first - 1) == PUNCTUATION and roles[first - 1] & LINK
    looks_back = answers or (role & AFTER and not following & COLON)
    line_ends = following_kind == LINE_BREAK and not role & DANGLING
    complete = line_ends or following & PREPOSITION  # "was ruled out by a scan"
    if role & (BEFORE | LIST) and not (looks_back and complete):
        start = _list_start(note, stop, assertion)
        end = forward(note, start, role, assertion)
        if end > start:
            return (
                (start, start) if assertion == HISTORICAL and _is_recent(note, start, end) else (start, end)
            )
    return backward(note, first, stop) if looks_back else (stop, stop)


@kernel_helper
def _list_start(note: Note, stop: int, assertion: int) -> int:
    """The token after a cue, or after the colon that leads in its list: "for any of these:"."""
    token = stop
    while token < stop + 2 * SHORT_ITEM and kind_at(note, token) == WORD and not note.roles[token] & CUE:
        token += 1
    announces = token > stop and (note.roles[token - 1] | note.roles[max(token - 2, stop)]) & FILLER
    foresees = (
        note.reads_layout and assertion == HYPOTHETICAL and not note.capitals[token - 1]
    )  # "if you get:"
    return token + 1 if role_at(note, token) & COLON and (token == stop or announces or foresees) else stop


@kernel_helper
def _is_recent(note: Note, start: int, stop: int) -> bool:
    """Whether a history is that of the present illness: "history of fever for 3 days"."""
    for token in range(start, stop):
        if note.roles[token] & (ONSET | COMMA):
            return bool(note.roles[token] & ONSET and note.kinds[token] == WORD)
    return False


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
    while word < min(note.high, start + SHORT_ITEM) and roles[word] & (AUXILIARY | FILLER):
        word += 1
    if kind_at(note, word) != WORD:
        return start
    if role_at(note, word + 1) & (LAST | WIDENING):
        return forward(note, word, roles[start - 1], assertion)
    return word + 1
