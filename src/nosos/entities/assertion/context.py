"""Phrases that are cues only in the right place, such as 不, "should" or a relative."""

from nosos.entities.assertion.headings import field_stop, is_field
from nosos.entities.assertion.reach import backward, forward
from nosos.entities.assertion.roles import (
    ADJACENT,
    AFTER,
    ANSWERED,
    AUXILIARY,
    BETWEEN,
    BRIDGE,
    CLAUSE,
    CLOSE,
    COMMA,
    COMPANION,
    CONFIRMER,
    DENIABLE,
    END,
    FIELD,
    ITEM,
    JOIN,
    LIMIT,
    LINK,
    LIST,
    NEAR,
    OBSERVED,
    ONSET,
    OPEN,
    OPENER,
    PREPOSITION,
    PREVIOUS,
    RELATIVE,
    SHORT_ITEM,
    SUBJECT,
    TAG,
    TURN,
    Note,
    assertion_of,
    gap_before,
    kind_at,
    role_at,
)
from nosos.entities.entity import HISTORICAL, HYPOTHETICAL, NEGATED, UNCERTAIN
from nosos.runtime.compiled import kernel_helper
from nosos.text.characters import HAN, LINE_BREAK, NUMBER, PUNCTUATION, WORD


@kernel_helper
def scope_in_place(note: Note, first: int, stop: int) -> tuple[int, int]:
    """The scope of a phrase that is a cue only in the right place. Elsewhere it is empty."""
    role, assertion = note.roles[first], assertion_of(note.roles[first])
    after_word = kind_at(note, first - 1) in (WORD, HAN)
    if role & FIELD and is_field(note, first, stop) and not note.roles[stop] & ANSWERED:
        return first, field_stop(note, stop + 1)  # "Allergies" is no finding either
    lead = first - int(kind_at(note, first - 1) == NUMBER and role_at(note, first - 2) & OPEN != 0)  # (3年前)
    if role & TAG and _is_tag(note, lead, stop):
        start, end = backward(note, lead - int(role_at(note, lead - 1) & PREPOSITION != 0), stop)
        if start < end:
            return start, end
    if role & ITEM:
        return stop, forward(note, stop, role, assertion)
    if role & PREVIOUS and after_word:
        return first - 1, first
    if role & BETWEEN and after_word and kind_at(note, stop) in (WORD, HAN):
        return backward(note, first, stop)[0], forward(note, stop, ITEM, assertion)
    if role & ADJACENT:
        return stop, _denied_stop(note, stop)
    if role & OPENER:
        end = _confirmed_stop(note, first, stop)
        return backward(note, first, stop)[0] if role & AFTER and end > stop else stop, end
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
    while stop < token + 2 * SHORT_ITEM and role_at(note, stop) & DENIABLE and not gap_before(note, stop):
        stop += 1
    dates = role_at(note, stop) & ONSET  # 没发烧之前 is "before the fever"
    return stop if stop > token and not dates else start


@kernel_helper
def _confirmed_stop(note: Note, first: int, stop: int) -> int:
    """The end of a scope that a later word must confirm: "should a rash occur", 母亲因胃癌去世."""
    roles, assertion = note.roles, assertion_of(note.roles[first])
    relative, before = roles[first] & RELATIVE, role_at(note, first - 1)
    if before & ONSET or (relative and (before & COMPANION or after_link(note, first, stop) > stop)):
        return stop
    # "Should return" has no subject, and 我母亲高血压 tells of the patient.
    needs_subject = assertion == HYPOTHETICAL and stop - first == 1 and not roles[first] & FIELD
    too_soon = before & CLAUSE != 0 if relative else needs_subject
    reach = SHORT_ITEM if relative and note.kinds[first] == WORD else 4 * SHORT_ITEM
    for token in range(stop, min(note.high, stop + reach)):
        role = roles[token]
        if role & CONFIRMER and assertion_of(role) == assertion:
            if token == stop and too_soon:
                break
            return forward(note, token + int(role & JOIN != 0), 0 if relative else LIST, assertion)
        if assertion == HISTORICAL and role & SUBJECT:  # "in 2010 she had"
            continue
        ends = END | TURN | CLAUSE | (AUXILIARY if assertion == HYPOTHETICAL else 0)
        if role & ends or note.kinds[token] == LINE_BREAK or (role & COMMA and note.kinds[first] == HAN):
            break
    return stop


@kernel_helper
def denial_before(note: Note, verb: int) -> int:
    """The "not" of "not yet fully excluded", or else `verb` itself."""
    token = verb
    while token > verb - SHORT_ITEM and kind_at(note, token - 1) == WORD:
        token -= 1
        role = note.roles[token]
        if role & (NEAR | ADJACENT):
            while role_at(note, token - 1) == role:
                token -= 1
            return token
        if role & (CLAUSE | JOIN):
            break
    return verb


@kernel_helper
def denied_verb_scope(note: Note, denial: int, verb: int, stop: int) -> tuple[int, int, int]:
    """What cannot be excluded is uncertain, and what could not be seen is absent."""
    start, end = backward(note, denial, stop)
    if note.roles[verb] & OBSERVED:
        has_object = kind_at(note, stop) <= HAN and not note.roles[stop] & (PREPOSITION | TURN | LIMIT | JOIN)
        return (end if has_object else start), end, NEGATED
    if not note.roles[verb] & AFTER:  # "cannot exclude", and not "cannot be excluded"
        start, end = stop, forward(note, stop, 0, UNCERTAIN)
    return start, end, UNCERTAIN


@kernel_helper
def after_link(note: Note, first: int, stop: int) -> int:
    """Where a relative's illness starts, or `stop` if they only tell of the patient or come along."""
    roles, high = note.roles, note.high
    if role_at(note, first - 1) & COMPANION:
        return stop
    start = _after_age(note, stop) if roles[first] & OPENER else stop
    for token in range(start, min(high, start + SHORT_ITEM)):
        if roles[token] & LINK:
            while token < min(high, start + 2 * SHORT_ITEM) and roles[token] & LINK:
                token += 1
            return token
        if not roles[token] & (AUXILIARY | JOIN | RELATIVE) and note.kinds[token] != NUMBER:
            break
    return stop


@kernel_helper
def _after_age(note: Note, start: int) -> int:
    """The token after an aside such as ", 62," or "(age 70)"."""
    if not role_at(note, start) & (COMMA | OPEN):
        return start
    numbered = False
    for token in range(start + 1, start + SHORT_ITEM + 1):
        if role_at(note, token) & (COMMA | CLOSE | END):
            return token + 1 if numbered and not role_at(note, token) & END else start
        numbered = numbered or note.kinds[token] == NUMBER
    return start
