"""Look up the words of a label in the heading lists."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from nosos.text.characters import fold
from nosos.text.lists import Lists

HAN = "\u4e00-\u9fff"
WORD = re.compile(rf"[{HAN}]|[^\W\d_{HAN}]+")

ANSWERS = frozenset({"diagnosis", "impression", "assessment", "plan", "care", "course"})
STORY = frozenset({"complaint", "history", "background", "examination", "admission"})
KEPT = STORY | {"report", "detail", "update"}
KINDS = ANSWERS | KEPT | {"title", "label", "part"}

_FILLERS = frozenset({"and", "of", "the"})
_STAR_WORDS, _STAR_CHARACTERS = 4, 8  # the most that a star stands for, in English and in Chinese


class Name(NamedTuple):
    name: str  # as its list spells it
    kind: str  # the list that it is in


class Label(NamedTuple):
    """Words that stand where a heading could."""

    start: int
    end: int  # past the mark after the words
    name: str
    kind: str
    in_prose: bool = False  # "... and was given this diagnosis: gout."


UNLISTED = Name("", "")


class Names:
    def __init__(self, lists: Lists) -> None:
        self._lists = lists
        self._exact: dict[str, Name] = {}
        self._wild: dict[tuple[bool, str, bool], Name] = {}  # by whether words come before the key, and after
        for kind in sorted(KINDS):
            for name in self.listed(kind):
                words = stems(name)
                key, found = "".join(words), Name(name.strip("* "), kind)
                if "*" not in name:
                    self._exact[key] = found
                for before, after in product({False, name[0] == "*"}, {False, name[-1] == "*"}):
                    self._wild.setdefault((before, key, after), found)
        self._qualifiers = set(map(stem, self.listed("qualifiers")))
        self._late = set(self.listed("late"))
        self.ambiguous, self._prose = set(self.listed("ambiguous")), set(self.listed("prose"))
        self.unmarked = [form for name in self.listed("unmarked") for form in _written_forms(name)]
        self.earlier_care = set(self.listed("earlier_care"))
        self.narrative = re.compile(rf"\b(?:{self.any_of('narrative')})\b", re.IGNORECASE)

    def listed(self, kind: str) -> list[str]:
        """The entries of one list, in every language."""
        texts = (text for title, text in self._lists.items() if title.endswith(f".{kind}"))
        return [name for text in texts for name in text.split("|")]

    def any_of(self, kind: str) -> str:
        """A pattern for the entries of one list, as written."""
        return "|".join(map(re.escape, self.listed(kind))) or "(?!)"

    def exact(self, words: Sequence[str]) -> Name | None:
        """The name that these words spell, perhaps after qualifiers."""
        name = self._exact.get("".join(words))
        if name is None and len(words) == 2 and words[0].isascii() and min(map(len, words)) > 1:
            first, second = (self._exact.get(word, UNLISTED) for word in words)
            if {first.kind, second.kind} <= ANSWERS - {"care"}:  # "Dx/Plan"
                return second
        if name is None and len(words) > 1 and words[0] in self._qualifiers:
            return self._in_time(words, self.exact(words[1:])) if len(words[-1]) > 1 else None
        return name

    def like(self, words: Sequence[str]) -> Name | None:
        """The longest name with a star that these words fit."""
        if not self.is_prose(words):
            for first, last in _ranges(len(words), _STAR_WORDS if words[0].isascii() else _STAR_CHARACTERS):
                if name := self._wild.get((first > 0, "".join(words[first:last]), last < len(words))):
                    return self._in_time(words, name)
        return None

    def _in_time(self, words: Sequence[str], name: Name | None) -> Name | None:
        if name and name.kind in ("examination", "detail") and words[0] in self._late:
            return Name(f"{words[0]} {name.name}", "course")
        return name

    def is_prose(self, words: Sequence[str]) -> bool:
        return not self._prose.isdisjoint(words)


def stems(label: str) -> list[str]:
    return list(filter(None, map(stem, WORD.findall(label))))


@lru_cache(10_000)
def stem(word: str) -> str:
    """A word as the lists are searched for it, or nothing if it does not count."""
    word = word.lower() if word.isascii() else "".join(map(fold, word))
    if word in _FILLERS:
        return ""
    return word.removesuffix("s") if len(word) > 4 else word


def _written_forms(name: str) -> list[str]:
    """A whole word needs a capital to be a heading with no mark, and an abbreviation does not."""
    short = [name, name[:-1].upper() + name[-1]] if len(name) < 4 else []
    return [name.upper(), name.title(), *short]


@lru_cache(256)
def _ranges(words: int, star: int) -> list[tuple[int, int]]:
    """The runs of words that leave few enough for a star at each end, longest first, then last first."""
    return [
        (first, first + length)
        for length in range(words, 0, -1)
        for first in range(min(words - length, star), -1, -1)
        if words - length - first <= star
    ]
