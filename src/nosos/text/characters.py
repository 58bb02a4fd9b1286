"""What each character is, and its folded form: no case, accent, full width or traditional script."""

import threading
import unicodedata
from functools import cache
from typing import Any

import numpy as np

from nosos.runtime.arrays import Array

# Kinds of character. A token has the kind of its first character.
UNSEEN, WORD, NUMBER, HAN, PUNCTUATION, LINE_BREAK, SPACE, INVISIBLE = range(8)
CODE_BITS = 21

_ONE_A_TOKEN = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC NUMBER")
_PLAIN_PUNCTUATION = str.maketrans("’‘“”‐‑–—−", "''\"\"-----")

# Filled as characters are met, since describing all of Unicode would take seconds.
_kinds = np.zeros(0x110000, np.uint8)
_folded = np.zeros(0x110000, np.int64)
_filling = threading.Lock()


def tables(codes: Array) -> tuple[Array, Array]:
    """Kinds and folded forms by code point, complete for `codes`. A form packs up to three code points."""
    if not (known := _kinds.take(codes)).all():
        with _filling:
            for code in np.flatnonzero(np.bincount(codes[known == UNSEEN])).tolist():
                form = fold(chr(code))[:3]
                _folded[code] = sum(ord(part) << (CODE_BITS * place) for place, part in enumerate(form))
                _kinds[code] = _kind(chr(code), form)
    return _kinds, _folded


@cache
def fold(character: str) -> str:
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", character).casefold())
    form = "".join(part for part in parts if not "\u0300" <= part <= "\u036f")
    if form and unicodedata.name(form[0], "").startswith("CJK"):
        return str(_simplifier().convert(form))
    return form.translate(_PLAIN_PUNCTUATION)


def folded(text: str) -> str:
    """Text as it is matched, with single spaces."""
    return " ".join((text.lower() if text.isascii() else "".join(map(fold, text))).split())


def _kind(character: str, form: str) -> int:
    if character in "\n\r\v\f\x85\u2028\u2029":
        return LINE_BREAK
    if not form or unicodedata.category(character) == "Cf":
        return INVISIBLE
    category = unicodedata.category(form[0])
    if category[0] == "Z" or category in ("Cc", "Cs"):
        return SPACE
    if unicodedata.name(form[0], "").startswith(_ONE_A_TOKEN) and category[0] != "P":
        return HAN
    if category[0] in "LM":
        return WORD
    return NUMBER if category[0] == "N" else PUNCTUATION


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
