"""Pass over the notes that can have no answer's heading. Plain searches clear most of them."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress, count, repeat
from operator import contains

from nosos.notes.sections.names import ANSWERS, Names, stems

_CLOSERS = r"\n\r\t\]】〗〕|=<–—"  # with colons, what can close a heading
_MARK = re.compile(rf"[:：\u3000{_CLOSERS}*-](?:(?<![*-])|[ *-])")  # a hyphen within a word is none
# In a reversed note, the words before each mark.
_BEFORE_MARK = re.compile(
    rf"""[:：{_CLOSERS}*.-] (?: (?<=[:：]) [^\n]{{1,80}}
        | (?: (?<![.-]) | (?<=[ -]-) | (?<=\.)\.{{3,}}+ ) [^.,;:：]{{1,80}} )""",
    re.VERBOSE,
)
# What follows a Chinese cue in a heading: a few characters, then a mark, a space, a number or an aside.
_CLOSED = rf"""(?: \w{{0,12}}+[:：] | \w{{0,6}}+[{_CLOSERS}*\\-] | \w{{0,3}}?(?:[ \u3000]|\d[.、])
    | \w{{0,4}}[(（][^:：]{{0,12}}[:：] )"""
_LETTER_HEADING = re.compile(r"[aA](?<![A-Za-z].)\W{0,6}(?:[:：(（\]–—]|- |(?:and )?[pP]\b)")  # "A:", "A/P"
# For bytes.translate: ASCII letters in lower case, and a space for anything else.
_LETTERS = bytes(code if code < 128 and chr(code).isalpha() else 32 for code in range(256)).lower()
_CAPITALS = bytes(code if code < 128 and chr(code).isupper() else 32 for code in range(256))
_FEWEST_CAPITALS = 4  # a shorter word in capitals is an abbreviation


class Screen:
    def __init__(self, names: Names) -> None:
        cues = _cue_words([stems(name) for kind in ANSWERS for name in names.listed(kind) if name.isascii()])
        self._words = {form.encode() for word in cues for form in (word, f"{word}s")}
        self._capitals = {word.upper() for word in self._words if len(word) >= _FEWEST_CAPITALS}
        spaced = "|".join(r"\s*".join(cue) for cue in names.listed("cues")) or "(?!)"
        self._other_scripts = re.compile(f"(?:{spaced}){_CLOSED}", re.VERBOSE)
        self._opener = re.compile(rf"\n(?:{names.any_of('openers')}) ", re.IGNORECASE)
        self._unmarked = [form for form in names.unmarked if form[1:] not in names.unmarked]
        self._admitted = re.compile(names.any_of("admitted"))
        self._admitted_starts = {word[0] for word in names.listed("admitted")}
        needed = "".join({form[-1] for form in names.unmarked} | self._admitted_starts)
        self._any_sign = re.compile(rf"[:： \u3000{_CLOSERS}*{re.escape(needed)}-]")

    def rows(self, texts: Sequence[str]) -> list[int]:
        """The notes to look into. Which they are never depends on the rest of the batch."""
        if all(map(str.isascii, texts)):
            return self._cued(texts)
        signed = list(compress(count(), map(self._any_sign.search, texts)))  # few Chinese notes have a space
        return [signed[row] for row in self._cued([texts[row] for row in signed])]

    def _cued(self, texts: Sequence[str]) -> list[int]:
        joined = "".join(texts)
        latin = _latin(joined)  # in other scripts, far less to search
        is_capitals = joined.isascii() and latin.isupper()
        words = [
            word for word in self._unmarked if (word.isupper() or not is_capitals) and _latin(word) in latin
        ]
        rows = {row for word in words for row in _containing(texts, word)}
        for start in filter(joined.__contains__, self._admitted_starts):
            rows.update(row for row in _containing(texts, start) if self._admitted.search(texts[row]))
        # Space around a note is no mark, as the same record may come with or without it.
        for row, text in enumerate(map(str.strip, texts)):
            is_marked = _MARK.search(text) is not None
            if (is_marked or (" " in text and not is_capitals)) and self._has_cue(text, is_marked):
                rows.add(row)
        return sorted(rows)

    def _has_cue(self, text: str, is_marked: bool) -> bool:
        """Whether a word that an answer's heading needs is in capitals, or stands before a mark."""
        if not text.isascii() and self._other_scripts.search(text):
            return True
        latin = _latin(text)
        if (upper := latin.upper()) == latin.lower():
            return False
        capitals = text.encode("ascii", "replace").translate(_CAPITALS).split() if upper != latin else []
        if not self._capitals.isdisjoint(capitals):
            return True
        if not is_marked:
            return False
        before_marks = " ".join(_BEFORE_MARK.findall(text[::-1]))[::-1]
        words = _latin(before_marks).translate(_LETTERS).split()
        if not self._words.isdisjoint(words):
            return True
        if "\n" in text and (self._opener.search(text) or "\nO)" in text or "\nO." in text):
            return True
        return b"a" in words and _LETTER_HEADING.search(text) is not None


def _latin(text: str) -> bytes:
    return text.encode("ascii", "ignore")


def _containing(texts: Sequence[str], part: str) -> Iterator[int]:
    return compress(count(), map(contains, texts, repeat(part)))


def _cue_words(names: list[list[str]]) -> set[str]:
    """Few words, such that every name of more than single letters has one."""
    cues = set[str]()
    for words in sorted(names, key=lambda words: (len(words), words)):
        if cues.isdisjoint(words) and len(longest := max(words, key=len)) > 1:
            cues.add(longest)
    return cues
