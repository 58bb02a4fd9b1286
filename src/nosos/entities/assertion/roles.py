"""What a listed phrase can be, and a note as the rules see it. README.md here describes each role.

A rule acts only on phrases that have its role, so a model whose lists lack a role reads without that rule.
"""

from typing import NamedTuple

from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel_helper
from nosos.text.characters import HAN, LINE_BREAK, NUMBER

# One bit each. Saved models hold these names.
ROLES = (
    *("before", "list", "near", "after", "either", "answer", "prefix", "suffix", "relative", "heading"),
    *("end", "colon", "comma", "join", "last", "turn", "clause", "auxiliary", "limit", "own_item"),
    *("open", "close", "link", "companion", "preposition", "widening", "now", "section", "sign", "ignored"),
    *("reply", "yes_no", "mark", "box", "query", "between", "field", "item", "tag", "previous"),
    *("opener", "confirmer", "adjacent", "deniable", "bridge", "separator", "speaker", "filler"),
    *("dangling", "subject", "onset", "closer", "pause", "radio", "exclusion", "observed"),
)
BEFORE, LIST, NEAR, AFTER, EITHER, ANSWER, PREFIX, SUFFIX, RELATIVE, HEADING = (1 << n for n in range(10))
END, COLON, COMMA, JOIN, LAST, TURN, CLAUSE, AUXILIARY, LIMIT, OWN_ITEM = (1 << n for n in range(10, 20))
OPEN, CLOSE, LINK, COMPANION, PREPOSITION, WIDENING, NOW, SECTION, SIGN = (1 << n for n in range(20, 29))
REPLY, YES_NO, MARK, BOX, QUERY, BETWEEN, FIELD, ITEM, TAG, PREVIOUS = (1 << n for n in range(30, 40))
OPENER, CONFIRMER, ADJACENT, DENIABLE, BRIDGE, SEPARATOR, SPEAKER, FILLER = (1 << n for n in range(40, 48))
DANGLING, SUBJECT, ONSET, CLOSER, PAUSE, RADIO, EXCLUSION, OBSERVED = (1 << n for n in range(48, 56))
# Given while reading: to an answer or a sign that has been read, and to the first token of an answer's label.
# A label is firm if its answer can be nothing else, and signed if its answer is a sign such as "+".
ANSWERED, LABEL, FIRM_LABEL, SIGNED_LABEL = (1 << n for n in range(56, 60))
# The highest bits hold the phrase's assertion.
ASSERTION_SHIFT = 60
ASSERTION_BITS = 7 << ASSERTION_SHIFT

CUE = END - 1  # cues wherever they stand
# Cues only in the right place. Elsewhere they are plain words.
CUE_IN_PLACE = BETWEEN | FIELD | ITEM | TAG | PREVIOUS | OPENER | ADJACENT | EXCLUSION | OBSERVED
SHORTHAND = REPLY | MARK | QUERY
IMPLIED = {"yes_no": REPLY, "mark": REPLY, "box": REPLY | YES_NO | MARK, "radio": REPLY | BOX}

# Lengths are in tokens. An item is one finding of a list.
SHORT_ITEM = 4
LONGEST_SCOPE, LONGEST_SECTION = 80, 200


class Note(NamedTuple):
    """The tokens from `low` up to `high`, of arrays that hold many notes."""

    roles: Array
    kinds: Array
    capitals: Array
    starts: Array
    ends: Array
    low: int
    high: int
    reads_layout: bool  # capitals tell where lines wrap, and blank lines around a note do not count


@kernel_helper
def assertion_of(role: int) -> int:
    return role >> ASSERTION_SHIFT


@kernel_helper
def role_at(note: Note, token: int) -> int:
    """Beyond its edges, a note reads as ended."""
    return int(note.roles[token]) if note.low <= token < note.high else END


@kernel_helper
def kind_at(note: Note, token: int) -> int:
    return int(note.kinds[token]) if note.low <= token < note.high else LINE_BREAK


@kernel_helper
def gap_before(note: Note, token: int) -> int:
    """The number of spaces between a token and the one before it. At a note's edge it is 1."""
    return int(note.starts[token] - note.ends[token - 1]) if note.low < token < note.high else 1


@kernel_helper
def is_hyphen(note: Note, token: int) -> bool:
    """Whether a mark ties two words into one, as in "x-ray". Chinese has no hyphens."""
    spaced = gap_before(note, token) or gap_before(note, token + 1)
    return (
        not spaced and note.kinds[token] > HAN and max(note.kinds[token - 1], note.kinds[token + 1]) <= NUMBER
    )


@kernel_helper
def mark_answered(note: Note, first: int, stop: int) -> None:
    """Shorthand that has been read is no cue any more, and ends the scopes around it."""
    for token in range(first, stop):
        note.roles[token] = note.roles[token] & (ASSERTION_BITS | MARK | COLON | PAUSE) | END | ANSWERED
