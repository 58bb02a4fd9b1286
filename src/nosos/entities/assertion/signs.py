"""Signs, boxes and question marks that stand before a finding: "-rash", "[ ] rash", "?gout"."""

from nosos.entities.assertion.reach import backward, forward
from nosos.entities.assertion.roles import (
    ANSWERED,
    AUXILIARY,
    BOX,
    CLAUSE,
    CLOSE,
    COLON,
    COMMA,
    END,
    ITEM,
    JOIN,
    LIST,
    MARK,
    PAUSE,
    SEPARATOR,
    TURN,
    Note,
    assertion_of,
    gap_before,
    kind_at,
    mark_answered,
    role_at,
)
from nosos.entities.entity import NEGATED, PRESENT, UNCERTAIN
from nosos.runtime.compiled import kernel_helper
from nosos.text.characters import HAN, LINE_BREAK, NUMBER, PUNCTUATION, WORD

LEADS, TRAILS = 1, -1
_NEARBY = 24  # tokens


@kernel_helper
def sign_scope(note: Note, first: int, stop: int) -> tuple[int, int]:
    """The finding after a sign or a box, or nothing if the mark is a dash or a bullet."""
    role = note.roles[first]
    assertion = assertion_of(role)
    if kind_at(note, stop) not in (WORD, HAN):
        return stop, stop
    if role & BOX:
        leads = True
    elif assertion == PRESENT:
        leads = facing(note, first, stop) == LEADS
    else:
        leads = _is_minus(note, first, stop)
    if not leads:
        return stop, stop
    end = forward(note, stop, MARK | (LIST if role & BOX and assertion == NEGATED else ITEM), assertion)
    mark_answered(note, first, stop)
    return stop, end


@kernel_helper
def query_scope(note: Note, first: int, stop: int) -> tuple[int, int]:
    """The finding that a question mark doubts. A whole question, which has a verb, doubts none."""
    spaced = gap_before(note, first) > 0 or kind_at(note, first - 1) == PUNCTUATION
    after_words = kind_at(note, first - 1) == HAN and kind_at(note, stop) == HAN
    if spaced and kind_at(note, stop) in (WORD, HAN) and not after_words and not _closes(note, first):
        return stop, forward(note, stop, ITEM, UNCERTAIN)
    start, end = backward(note, first, stop)
    return (stop, stop) if role_at(note, start - 1) & (CLAUSE | AUXILIARY | TURN) else (start, end)


@kernel_helper
def _closes(note: Note, mark: int) -> bool:
    """Whether a mark ends what stands before it, as in "gout (left toe)?"."""
    return not gap_before(note, mark) and role_at(note, mark - 1) & CLOSE != 0


@kernel_helper
def facing(note: Note, first: int, stop: int) -> int:
    """Whether a sign `LEADS` or `TRAILS` a word. It is 0 between two words alike, or beside a number."""
    before, after = kind_at(note, first - 1), kind_at(note, stop)
    side = int(after <= HAN) - int(before <= HAN)
    if before <= HAN and after <= HAN:
        side = int(gap_before(note, stop) == 0) - int(gap_before(note, first) == 0)
    return 0 if (after if side == LEADS else before) == NUMBER else side


@kernel_helper
def _is_minus(note: Note, first: int, stop: int) -> bool:
    """A dash is a minus where it clings to an item inside a list, or among other signs."""
    before = role_at(note, first - 1)
    if note.kinds[first] == NUMBER:  # "0 fever"
        return gap_before(note, stop) > 0 and (
            before & (END | COMMA | COLON) != 0 or kind_at(note, first - 1) == LINE_BREAK
        )
    if kind_at(note, first - 1) == NUMBER or facing(note, first, stop) == TRAILS:
        return False
    clings = note.kinds[first] == PUNCTUATION and gap_before(note, stop) == 0
    in_list = before & (COMMA | PAUSE | JOIN) or (before & COLON and not note.capitals[stop])
    if clings and (in_list or not note.roles[first] & SEPARATOR) and gap_before(note, first):
        return True
    return among_signs(note, first, stop, LEADS)


@kernel_helper
def among_signs(note: Note, first: int, stop: int, side: int) -> bool:
    """Whether the sentence, or a line nearby, has a sign that faces the same way and can be no dash."""
    roles, kinds = note.roles, note.kinds
    edge = kind_at(note, first - 1 if side == LEADS else stop) == LINE_BREAK
    clings = gap_before(note, stop if side == LEADS else first) == 0
    for step in (-1, 1):
        token, own_line = (first - 1 if step < 0 else stop), True
        while note.low <= token < note.high and abs(token - first) < _NEARBY:
            role, other = roles[token], token
            if role & MARK:
                while role_at(note, token + step) == role:
                    token += step
                start, end = min(other, token), max(other, token) + 1
                if facing(note, start, end) == side:
                    plus = assertion_of(role) == PRESENT
                    alike = clings == (gap_before(note, end if side == LEADS else start) == 0)
                    if not own_line:
                        found = (
                            plus and edge and kind_at(note, start - 1 if side == LEADS else end) == LINE_BREAK
                        )
                    elif side == TRAILS:
                        found = plus or role_at(note, end) & COMMA != 0
                    else:  # at the start of a line it may yet be a bullet
                        found = (plus and (alike or not edge)) or (
                            clings and alike and kinds[first] == PUNCTUATION
                        )
                    if found:
                        return True
            elif kinds[token] == LINE_BREAK or (role & (END | COLON) and not role & (PAUSE | ANSWERED)):
                own_line = False
            token += step
    return False
