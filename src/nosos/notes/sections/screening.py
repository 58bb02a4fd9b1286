"""Pass over the notes that can have no answer's heading. Plain searches clear most short ones."""

import re
from collections.abc import Sequence
from itertools import compress, count

from nosos.notes.sections.names import ANSWERS, HAN, Names, stems

_MARK = re.compile(r"[:：\n\r\t\u3000\]】〗〕|=<–—*-](?:(?<![*-])|[ *-])")  # a hyphen within a word is none
# For bytes.translate: a space for anything but an ASCII letter.
_LETTERS = bytes(code if code < 128 and chr(code).isalpha() else 32 for code in range(256))
_LOWER_CASE_LETTERS = _LETTERS.lower()
_LETTER_HEADING = re.compile(
    r"[aA](?<![A-Za-z].)\W{0,6}(?:[:：\]–—]|[-.)] |(?:and )?[pP]\b)"
)  # "A:" and "A/P"


class Screen:
    def __init__(self, names: Names) -> None:
        cues = _cue_words([stems(name) for kind in ANSWERS for name in names.listed(kind) if name.isascii()])
        self._words = {form.encode() for word in cues for form in (word, f"{word}s")}
        self._capitalised = {form for word in self._words for form in (word.upper(), word.title())}
        self._capitalised |= {form.encode() for form in names.unmarked if len(form) < 4}
        spaced = "|".join(r"\s*".join(cue) for cue in names.listed("cues")) or "(?!)"
        self._other_scripts = re.compile(rf"(?:{spaced})(?![{HAN}]*+[，。？！、,?!])")
        # These need no mark and no change of case, and few batches have them.
        bare = [name.upper() for name in names.listed("unmarked")]
        self._bare = [word for word in bare if word[1:] not in bare]
        self._admitted = re.compile(names.any_of("admitted"))

    def rows(self, texts: Sequence[str]) -> list[int]:
        joined = "".join(texts)
        rows = {
            row for word in self._bare if word in joined for row, text in enumerate(texts) if word in text
        }
        if not joined.isascii() and self._admitted.search(joined):
            rows.update(compress(count(), map(self._admitted.search, texts)))
        # Space around a note is no mark, as the same record may come with or without it.
        for row, text in enumerate(map(str.strip, texts)):
            if _MARK.search(text):
                cued = self._has_cue(text, _LOWER_CASE_LETTERS, self._words)
            else:  # only a change of case or of script could set a heading off
                spaced = " " in text and not (text.isascii() and text == text.upper())
                cued = spaced and self._has_cue(text, _LETTERS, self._capitalised)
            if cued:
                rows.add(row)
        return sorted(rows)

    def _has_cue(self, text: str, letters: bytes, cues: set[bytes]) -> bool:
        """Whether the note has a word that an answer's heading needs."""
        latin = text.encode("ascii", "ignore")
        if len(latin) < len(text) and self._other_scripts.search(text):
            return True
        words = latin.translate(letters).split()
        return not cues.isdisjoint(words) or (b"a" in words and bool(_LETTER_HEADING.search(text)))


def _cue_words(names: list[list[str]]) -> set[str]:
    """Few words, such that every name of more than single letters has one."""
    cues = set[str]()
    for words in sorted(names, key=lambda words: (len(words), words)):
        if cues.isdisjoint(words) and len(longest := max(words, key=len)) > 1:
            cues.add(longest)
    return cues
