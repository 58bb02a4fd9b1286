"""The diagnoses in one cell of a table."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import count, pairwise

from nosos.notes.cells import ListCell, cell, map_distinct

NO_SEPARATOR = "none"
_SEPARATORS = r"[|｜;；\r\n]"
_SPELLED_OUT = {"\\n": "\n", "\\t": "\t", "tab": "\t", ",": ",，", ";": ";；"}
_BRACKETED = re.compile(r"[(（\[【](?!\d\d?[)）])[^(（\[【)）\]】|\n]*[)）\]】]")
_NEEDS_CARE = re.compile(
    r"\s*[\[(（①1]|[^｜;；\r\n]*+.", re.DOTALL
)  # any other cell is simply split at its bars
_CODED = re.compile(r"\s*(?:ICD-?\d+|SNOMED|OMOP):", re.IGNORECASE)


def split_diagnoses(text: str, separator: str | None = None) -> tuple[str, ...]:
    """Split at the separator; with none given, at bars, semicolons, line breaks and the numbers of a list."""
    if isinstance(text, ListCell):
        return distinct(text.items)
    if separator == NO_SEPARATOR:
        return distinct([text])
    if (items := _written_list(text.strip())) is not None:
        return distinct(items)
    if separator:
        return distinct(_split(text, _pattern(separator)))
    return distinct(label for item in _numbered_items(text.strip()) for label in _split(item, _SEPARATORS))


def split_column(cells: list[str], separator: str | None, may_hold_lists: bool) -> list[tuple[str, ...]]:
    def split(text: str) -> tuple[str, ...]:
        if separator or type(text) is ListCell or _NEEDS_CARE.match(text):
            return split_diagnoses(text, separator)
        return distinct(text.split("|"))

    if may_hold_lists and len(set(map(type, cells))) > 1:  # a list equals a string, which may split otherwise
        return list(map(lru_cache(None, typed=True)(split), cells))
    return map_distinct(split, cells)


def distinct(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, labels))))


def _pattern(separator: str) -> str:
    return f"[{_SPELLED_OUT[separator]}]" if separator in _SPELLED_OUT else re.escape(separator)


def _written_list(text: str) -> list[str] | None:
    """A JSON list, or a Python list as pandas saves it in a CSV file."""
    if text.startswith("[") and text.endswith("]"):
        with suppress(ValueError, RecursionError):
            return list(map(cell, json.loads(text, parse_float=str, parse_int=str)))
        # NumPy prints no commas between the items.
        quoted = r"""'(?:[^'\\\n]|\\['\\])*'|"(?:[^"\\\n]|\\["\\])*\""""
        if not re.sub(quoted, "", text).strip("[], \n"):
            return list(map(ast.literal_eval, re.findall(quoted, text)))
    return None


def _split(text: str, pattern: str) -> list[str]:
    """Split at the pattern, but not inside brackets or inside the title that follows a code."""
    labels, start = [], 0
    for match in re.finditer(pattern, _masked(text)):
        # As in "ICD9:40390 Hypertensive kidney disease; unspecified".
        goes_on = match[0] in ";," and re.match(r" +[a-z]+\b(?![:.]?\d)", text[match.end() :])
        if not (goes_on and _CODED.match(text, start)):
            labels.append(text[start : match.start()])
            start = match.end()
    return [*labels, text[start:]]


def _masked(text: str) -> str:
    """The text with whatever stands in brackets blanked out, but for a list's number such as (2)."""
    found = 1
    while found:
        text, found = _BRACKETED.subn(lambda match: "_" * len(match[0]), text)
    return text


def _numbered_items(text: str) -> list[str]:
    """The items of `1.肺炎 2.贫血` or `(1) Gout (2) Asthma`. Any other text is one item."""
    markers: list[re.Match[str]] = []
    masked = _masked(text)
    for number in count(1):
        marker = _marker(number).search(masked, markers[-1].end() if markers else 0)
        if not marker or (number == 1 and marker.start()):
            break
        markers.append(marker)
    if not markers:
        return [text]
    items = [text[this.end() : following.start()] for this, following in pairwise(markers)]
    return [item.rstrip(" ,，、。.") for item in (*items, text[markers[-1].end() :])]


def _marker(number: int) -> re.Pattern[str]:
    # A digit after the point makes a decimal, but for a name such as 2型糖尿病.
    before_a_name = rf"(?<![A-Za-z\d(（]){number}(?:[.．](?!\d(?![型级期度]))|[、)）])|[(（]{number}[)）]"
    circled = f"|{chr(ord('①') + number - 1)}" if number <= 20 else ""
    return re.compile(rf"(?:{before_a_name}{circled})(?=\s*[^\s;；|,，])")
