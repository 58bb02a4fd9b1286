"""When a listed term, as a note spells it, is that term."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

_PLURALS = (
    (re.compile(r"(?<=[^aeiou])y$"), "ies"),
    (re.compile(r"(?<=[sx])is$"), "es"),
    (re.compile(r"(?<=[sxz])$|(?<=[cs]h)$"), "es"),
    (re.compile(r"(?<=[^sxz])$"), "s"),
)
_NOUN = re.compile(r"[a-z]{3}$")
_CAPITALS_BEFORE = re.compile(r"[A-Z]{2}[ /]$|\b[AI] $|['’]$")
_CAPITALS_AFTER = re.compile(r"[ /][A-Z]{2}| [AI]\b")


def plurals(term: str) -> Iterator[str]:
    if _NOUN.search(term):
        yield from (ending.sub(plural, term) for ending, plural in _PLURALS if ending.search(term))


def is_abbreviation(text: str, start: int, end: int) -> bool:
    """Capitals mark an abbreviation, unless the next word has them too, as in ALL SYSTEMS NORMAL."""
    return (
        text[start:end].isupper()
        and not _CAPITALS_BEFORE.search(text, max(start - 3, 0), start)
        and not _CAPITALS_AFTER.match(text, end)
    )


def word_around(characters: str, position: int) -> tuple[int, int]:
    """The start and end of the Chinese dictionary word that holds one of these characters."""
    import rjieba

    ends = accumulate(map(len, rjieba.cut(characters, False)), initial=0)
    return next((start, end) for start, end in pairwise(ends) if end > position)
