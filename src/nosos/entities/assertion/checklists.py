"""Answers that stand after their finding: "Rash: N", "Rash [ ] Yes [x] No", or a row under its header.

A note is read from its end, since what follows shows a word to be an answer: the end of its line, or the
label of the next answer. That tells "Rash No Itch Yes" from "Skin no rash".
"""

from nosos.entities.assertion.reach import backward, forward
from nosos.entities.assertion.roles import (
    AFTER,
    ANSWERED,
    BEFORE,
    BOX,
    CLAUSE,
    CLOSE,
    COLON,
    COMMA,
    CUE,
    DANGLING,
    EITHER,
    END,
    FILLER,
    FIRM_LABEL,
    JOIN,
    LABEL,
    LIST,
    MARK,
    NOW,
    OPEN,
    PAUSE,
    PREPOSITION,
    QUERY,
    REPLY,
    SEPARATOR,
    SIGNED_LABEL,
    SPEAKER,
    TURN,
    YES_NO,
    Note,
    assertion_of,
    gap_before,
    is_hyphen,
    kind_at,
    mark_answered,
    role_at,
)
from nosos.entities.assertion.signs import TRAILS, among_signs
from nosos.entities.entity import NEGATED, PRESENT, UNCERTAIN
from nosos.runtime.compiled import kernel_helper
from nosos.text.characters import HAN, LINE_BREAK, NUMBER, PUNCTUATION, WORD

_LONGEST_LABEL, _LONGEST_BARE_LABEL = 24, 6  # tokens
_LONGEST_ROW = 120


@kernel_helper
def answer_scope(note: Note, first: int, stop: int) -> tuple[int, int, int]:
    """The label that these words answer, which is empty if they answer none, and their assertion."""
    role = note.roles[first]
    in_sentence = kind_at(note, stop) == HAN and not gap_before(note, stop) and not note.roles[stop] & LABEL
    if in_sentence and note.kinds[first] == HAN and not role_at(note, first - 1) & BOX:  # as most of 有 are
        return stop, stop, PRESENT
    group, assertion = _options(note, stop)
    if group < stop:
        start, end = _labelled(note, group, _label_stop(note, group), FIRM_LABEL, assertion)
        mark_answered(note, group, stop)
        return (
            (start, end, assertion)
            if start < end
            else (stop, forward(note, stop, LIST, assertion), assertion)
        )

    assertion = assertion_of(role)
    start, end = _column_header(note, first, stop)
    if start < end:
        mark_answered(note, first, stop)
        return start, end, assertion

    label_stop = _label_stop(note, first)
    signed = (
        role & MARK and not role & BOX and note.kinds[first] == PUNCTUATION and note.kinds[stop - 1] != WORD
    )
    if _is_sign(note, first, stop) if signed else _is_answer(note, first, stop, label_stop < first):
        firm = FIRM_LABEL if label_stop < first or role & YES_NO else 0
        start, end = _labelled(note, first, label_stop, SIGNED_LABEL if signed else firm, assertion)
        if start < end:
            mark_answered(note, first, stop)
    return start, end, assertion


@kernel_helper
def _labelled(note: Note, answer: int, label_stop: int, kind: int, assertion: int) -> tuple[int, int]:
    """The label before an answer, which is then marked as one."""
    roles = note.roles
    if label_stop < answer:
        start, end = _label_start(note, label_stop, role_at(note, label_stop) & QUERY != 0), label_stop
    else:
        start, end = backward(note, answer, answer + 1)
        if roles[answer] & YES_NO and note.kinds[answer] == WORD and end - start > _LONGEST_BARE_LABEL:
            start = end
    if start < end:
        for token in range(start, end):
            if assertion_of(roles[token]) == UNCERTAIN:  # the answer settles what 是否 asked
                roles[token] &= ~CUE
        roles[start] |= LABEL | kind
        mark_answered(note, label_stop, answer)
    return start, end


@kernel_helper
def _is_answer(note: Note, first: int, stop: int, separated: bool) -> bool:
    role, following = note.roles[first], role_at(note, stop)
    leads = role & (BEFORE | LIST)  # as "no" does in "Lungs: no wheeze"
    needs_no_mark = role & (YES_NO | AFTER | EITHER | MARK) or assertion_of(role) == PRESENT
    if not separated and (not needs_no_mark or note.kinds[first] == NUMBER or role & DANGLING):
        return False
    if not separated and role & YES_NO and note.kinds[first] == WORD and not _stands_alone(note, first, stop):
        return False
    if _ends_value(note, stop) or following & (FIRM_LABEL if leads and not role & AFTER else LABEL):
        return True
    if note.kinds[first] == HAN:  # 发烧没有 咳嗽厉害
        return gap_before(note, stop) > 0 and (separated or gap_before(note, first) == 0)
    if not separated or note.kinds[first] != WORD:
        return False
    if role & YES_NO and (gap_before(note, stop) > 1 or (not leads and note.kinds[stop] == WORD)):
        return True
    return following & (TURN | NOW) != 0 or (following & CLAUSE != 0 and note.roles[first - 1] & QUERY != 0)


@kernel_helper
def _stands_alone(note: Note, first: int, stop: int) -> bool:
    """Whether a bare word follows a label, and is not cut short as in "No. 3" and "N.S."."""
    if kind_at(note, first - 1) not in (WORD, HAN):
        return role_at(note, first - 1) & CLOSE != 0
    following = kind_at(note, stop + 1)
    goes_on = following == NUMBER or (
        following == WORD and not (gap_before(note, stop + 1) and note.capitals[stop + 1])
    )
    return not (goes_on and role_at(note, stop) & (END | PAUSE | ANSWERED) == END)


@kernel_helper
def _is_sign(note: Note, first: int, stop: int) -> bool:
    """Whether a plus or a dash after a word is its result."""
    before, following = role_at(note, first - 1), role_at(note, stop)
    if before & MARK or not (following & SIGNED_LABEL or (_ends_value(note, stop) and not following & OPEN)):
        return False
    if assertion_of(note.roles[first]) != NEGATED:
        return True
    if not note.roles[first] & SEPARATOR:  # ° only ever leads
        return False
    if following & COMMA or kind_at(note, first - 1) == HAN:
        return True
    return (before & SEPARATOR != 0 and gap_before(note, first) > 0) or among_signs(note, first, stop, TRAILS)


@kernel_helper
def _ends_value(note: Note, stop: int) -> bool:
    while role_at(note, stop) & FILLER and note.kinds[stop] == PUNCTUATION and not gap_before(note, stop):
        stop += 1  # a closing quotation mark
    role, kind = role_at(note, stop), kind_at(note, stop)
    if kind == NUMBER:  # the number of the next question
        return gap_before(note, stop) > 0 and role_at(note, stop + 1) & (END | CLOSE) != 0
    if kind != PUNCTUATION or role & COLON:
        return kind == LINE_BREAK
    spaced = gap_before(note, stop) > 0 and gap_before(note, stop + 1) > 0
    return role & (END | COMMA | OPEN | CLOSE) != 0 or (role & (JOIN | MARK) != 0 and spaced)


@kernel_helper
def _label_stop(note: Note, answer: int) -> int:
    """Where the marks between a label and its answer begin: a colon, a bar, a row of dots, "? A:"."""
    roles, kinds = note.roles, note.kinds
    token = answer
    while token > max(note.low, answer - _LONGEST_ROW):
        role, before = roles[token - 1], role_at(note, token - 2)
        last_dot = (
            kinds[token - 1] == PUNCTUATION and role & END and before & SEPARATOR and not before & QUERY
        )
        below = kinds[token - 1] == LINE_BREAK and before & (COLON | QUERY)
        cell = role & (COMMA | PAUSE) and token == answer and is_hyphen(note, token - 1)  # "rash,no"
        if role & SEPARATOR or last_dot or below or (cell and _ends_value(note, answer + 1)):
            token -= 1
        elif role & SPEAKER and roles[token] & COLON:
            question = token - 1
            while role_at(note, question) == role or (question > note.low and kinds[question] == LINE_BREAK):
                question -= 1
            return question if role_at(note, question) & QUERY else token
        else:
            break
    return token


@kernel_helper
def _label_start(note: Note, stop: int, question: bool) -> int:
    """A question is a label as a whole. Any other starts at a comma, a gap or a capital."""
    roles, kinds = note.roles, note.kinds
    listed, depth = question, 0
    for token in range(stop - 1, max(note.low, stop - _LONGEST_LABEL) - 1, -1):
        role = roles[token]
        depth += int(role & CLOSE != 0) - int(role & OPEN != 0)
        if kinds[token] == LINE_BREAK or role & (END | COLON) or (role & COMMA and not listed) or depth < 0:
            return token + 1
        if role & REPLY and role_at(note, token - 1) & (QUERY | COLON) and token + 1 < stop:
            return token + 1
        if token + 1 < stop and not question:
            answers = role & REPLY and not is_hyphen(note, token)
            lower_case = kinds[token] == WORD and not note.capitals[token] and not role & (PREPOSITION | JOIN)
            lower_case = lower_case and gap_before(note, token) > 0  # not the s of Murphy's Sign
            if answers or _is_parted(note, token + 1) or (lower_case and _is_capitalised(note, token + 1)):
                return token + 1
        listed = listed or (role & JOIN != 0 and kinds[token] != PUNCTUATION)
    return max(note.low, stop - _LONGEST_LABEL)


@kernel_helper
def _is_parted(note: Note, token: int) -> bool:
    """Whether more space stands before a token than stands between words."""
    return gap_before(note, token) > (0 if note.kinds[token] == note.kinds[token - 1] == HAN else 1)


@kernel_helper
def _is_capitalised(note: Note, token: int) -> bool:
    return bool(note.kinds[token] == WORD and note.capitals[token] and gap_before(note, token))


@kernel_helper
def _options(note: Note, stop: int) -> tuple[int, int]:
    """Where a group such as "[ ] Yes [x] No" starts, or else `stop`, and the assertion that is ticked."""
    roles = note.roles
    first = stop
    while first > max(note.low, stop - _LONGEST_LABEL):
        role = roles[first - 1]
        between = role & (JOIN | COMMA) and first < stop and role_at(note, first - 2) & REPLY
        if not (between or role & BOX or (role & REPLY and (role & YES_NO or not role & MARK))):
            break
        first -= 1
    boxes, words, ticked, word, chosen = 0, 0, False, NEGATED, -1
    for token in range(first, stop):
        role = roles[token]
        if role & (BOX | REPLY) and (token == first or role != roles[token - 1]):
            if role & BOX:
                boxes, ticked = boxes + 1, assertion_of(role) == PRESENT
            else:
                words, word = words + 1, assertion_of(role)
            if boxes == words and ticked:
                chosen = word
    if boxes == words and (words > 1 or (chosen >= 0 and _ends_value(note, stop))):
        return first, NEGATED if chosen < 0 else chosen
    return stop, NEGATED


@kernel_helper
def _column_header(note: Note, first: int, stop: int) -> tuple[int, int]:
    """The cell above an answer, where a line holds only answers and the line above has as many cells."""
    roles, kinds = note.roles, note.kinds
    line, end = first, stop
    while line > first - _LONGEST_ROW and role_at(note, line - 1) & (REPLY | SEPARATOR | COMMA):
        line -= 1
    if line == note.low or kinds[line - 1] != LINE_BREAK:
        return stop, stop
    while end < stop + _LONGEST_ROW and role_at(note, end) & (ANSWERED | SEPARATOR | COMMA):
        end += 1
    cells, later, ruled = 0, 0, False
    for token in range(line, end):
        if roles[token] & (REPLY | ANSWERED) and (
            kinds[token] <= HAN or kinds[token - 1] > HAN or gap_before(note, token)
        ):
            cells, later = cells + 1, later + int(token >= stop)
        else:
            ruled = True
    if (
        cells < 2
        or kind_at(note, end) != LINE_BREAK
        or (roles[first] & SEPARATOR and not gap_before(note, first))
    ):
        return stop, stop

    token, found = line - 1, (stop, stop)
    while token > max(note.low, line - _LONGEST_ROW) and kinds[token - 1] > HAN:  # a rule under the header
        token -= 1
    for cell in range(cells):
        start = _cell_start(note, token, ruled)
        if start == token:
            return stop, stop
        if cell == later:
            found = (start, token)
        token = start
        while role_at(note, token - 1) & (SEPARATOR | COMMA):
            token -= 1
    return found if kind_at(note, token - 1) == LINE_BREAK else (stop, stop)


@kernel_helper
def _cell_start(note: Note, stop: int, ruled: bool) -> int:
    """Where no bars or commas part the cells, each starts at a capital or a gap."""
    token = stop
    while token > stop - _LONGEST_LABEL and kind_at(note, token - 1) != LINE_BREAK:
        if note.roles[token - 1] & (SEPARATOR | COMMA) and not is_hyphen(note, token - 1):
            break
        token -= 1
        if not ruled and (_is_capitalised(note, token) or _is_parted(note, token)):
            break
    return token
