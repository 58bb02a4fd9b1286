"""How far a heading reaches: over its section ("Family history:"), or over one value ("Allergies:")."""

from nosos.entities.assertion.lines import is_wrapped
from nosos.entities.assertion.reach import is_item
from nosos.entities.assertion.roles import (
    ANSWER,
    ANSWERED,
    BEFORE,
    CLAUSE,
    CLOSE,
    COLON,
    COMMA,
    END,
    FIELD,
    HEADING,
    LINK,
    LIST,
    LONGEST_SECTION,
    NOW,
    OPEN,
    PAUSE,
    RELATIVE,
    SECTION,
    SEPARATOR,
    SHORT_ITEM,
    Note,
    assertion_of,
    is_hyphen,
    kind_at,
    role_at,
)
from nosos.entities.entity import NEGATED
from nosos.runtime.compiled import kernel_helper
from nosos.text.characters import HAN, LINE_BREAK, NUMBER, PUNCTUATION


@kernel_helper
def is_heading(note: Note, first: int, stop: int) -> bool:
    starts_line = kind_at(note, first - 1) >= PUNCTUATION
    if (
        starts_line
        and role_at(note, stop) & LINK
        and note.roles[stop] & SEPARATOR
        and not is_hyphen(note, stop)
    ):
        return True
    return stop < note.high and bool(
        note.roles[stop] & COLON or (starts_line and note.kinds[stop] == LINE_BREAK)
    )


@kernel_helper
def section_stop(note: Note, start: int) -> int:
    """A section runs to a blank line, the next heading or label, or a word that returns to the present."""
    roles, kinds = note.roles, note.kinds
    statement, filled, checklist = start, False, True
    last = min(note.high, start + LONGEST_SECTION)
    for token in range(start, last):
        role = roles[token]
        opens = kinds[token - 1] in (LINE_BREAK, PUNCTUATION) and (filled or not role & CLAUSE)
        if role & NOW or (role & (SECTION | HEADING) and opens):
            return token
        none = role & ANSWER and token + 1 < note.high and roles[token + 1] & END
        if not filled and (
            none or (role & ANSWERED and kinds[token] <= HAN and assertion_of(role) == NEGATED)
        ):
            return token  # "FH: none."
        row = checklist and role & ANSWERED  # "Gout: yes" labels nothing new, if the section is all such rows
        if role & COLON and not roles[token - 1] & RELATIVE and token > start and not row:
            return max(statement, token - (SHORT_ITEM if kinds[token - 1] == HAN else 1))
        if filled and kinds[token] == kinds[token - 1] == LINE_BREAK:
            return token
        if role & (END | COMMA) or kinds[token] == LINE_BREAK:
            statement = token + 1
            checklist = checklist and (not filled or (role | roles[token - 1]) & ANSWERED != 0)
        filled = filled or kinds[token] < PUNCTUATION
    return last


@kernel_helper
def is_field(note: Note, first: int, stop: int) -> bool:
    """Whether these words label a value. In "seasonal allergies: sneezing" they only end a finding."""
    before, following = kind_at(note, first - 1), role_at(note, stop)
    if kind_at(note, stop) == LINE_BREAK:
        return before == LINE_BREAK and stop < note.high
    opens = (
        before != note.kinds[first] or note.capitals[first] or stop - first > 1 or note.roles[first] & LIST
    )
    dashed = following & SEPARATOR and not following & END and not is_hyphen(note, stop)
    short = before != HAN and note.ends[stop - 1] - note.starts[first] <= 3 and not note.roles[first] & LIST
    return bool(opens and (following & COLON or (dashed and not short)))  # "All - " is too common


@kernel_helper
def field_stop(note: Note, start: int) -> int:
    """A value runs to the end of its sentence or line or, if it starts below its label, down its list."""
    roles, kinds = note.roles, note.kinds
    first = start
    while first < min(note.high, start + SHORT_ITEM) and kinds[first] == LINE_BREAK:
        first += 1
    below = first > start or kinds[start - 1] == LINE_BREAK
    statement, filled, depth = first, False, 0
    last = min(note.high, start + LONGEST_SECTION)
    for token in range(first, last):
        role, kind = roles[token], kinds[token]
        depth += int(role & OPEN != 0) - int(role & CLOSE != 0)
        denies = role & (BEFORE | LIST) and assertion_of(role) == NEGATED
        if (role & (NOW | SECTION | FIELD) and token == statement) or (denies and not filled):
            return token
        listed = below and (statement == first or kinds[statement] == PUNCTUATION)  # "- penicillin: rash"
        if role & COLON and depth <= 0 and not listed:
            return max(statement, token - (SHORT_ITEM if kinds[token - 1] == HAN else 1))
        if kind == LINE_BREAK:
            if not (_goes_down(note, token + 1, first) if below else is_wrapped(note, token)):
                return token
        elif role & END and not role & PAUSE:
            bullet = below and kinds[token - 1] == LINE_BREAK
            if not (bullet or (kinds[token - 1] == NUMBER and _is_numbered(note, first))):
                return token
        if kind == LINE_BREAK or role & (COMMA | END):
            statement = token + 1
        filled = filled or kind < PUNCTUATION
    return last


@kernel_helper
def _is_numbered(note: Note, line: int) -> bool:
    return kind_at(note, line) == NUMBER and kind_at(note, line + 1) == PUNCTUATION


@kernel_helper
def _goes_down(note: Note, line: int, first_line: int) -> bool:
    return is_item(note, line, first_line) or (_has_aside(note, first_line) and _has_aside(note, line))


@kernel_helper
def _has_aside(note: Note, line: int) -> bool:
    """Whether a line is a name and then a bracket or a dash, as in "penicillin (rash)"."""
    token = line
    while token < line + SHORT_ITEM and kind_at(note, token) <= HAN:
        token += 1
    return token > line and role_at(note, token) & (OPEN | SEPARATOR) != 0 and not note.roles[token] & COLON
