"""The values of a table as text, spelled alike whichever format they were saved in."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeVar

T = TypeVar("T")

# How people, databases, pandas, R and Excel write a missing value.
NULLS = frozenset(
    [
        *("-", "NULL", "null", "\\N", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "None", "<NA>"),
        *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
    ]
)
_FORMATTED_NUMBER = re.compile(r"(\d{1,3}(?:[, ]\d{3})+|\d+)(?:\.0+)?")


class ListCell(str):
    """A cell that holds a list. As text it has one item a line; as diagnoses, its items are never split."""

    items: tuple[str, ...]

    @classmethod
    def of(cls, items: Iterable[str]) -> Self:
        items = tuple(items)
        cell = cls("\n".join(items))
        cell.items = items
        return cell


def cell(value: Any) -> str:
    """Any value as text. A missing one is "", and 17.0 is "17": pandas makes floats of a column with gaps."""
    if isinstance(value, str):
        return str(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Iterable) and not isinstance(value, Mapping):
        return ListCell.of(map(cell, sorted(value) if isinstance(value, set | frozenset) else value))
    if value != value:
        return ""
    return str(value).removesuffix(".0")


def as_cells(values: Iterable[Any]) -> list[str]:
    return [value if type(value) is str else cell(value) for value in values]


def identifier(text: str) -> str:
    """An id without what saving adds to it: spaces, a closing .0, thousands separators, Excel's ="..."."""
    text = unicodedata.normalize("NFKC", text).strip()
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    if found := _FORMATTED_NUMBER.fullmatch(text):
        return found[1].replace(",", "").replace(" ", "")
    return "" if text in NULLS else text


def identifiers(cells: list[str]) -> list[str]:
    joined = "".join(cells)
    is_plain = joined.isascii() and not any(mark in joined for mark in (*" \t\r\n,=", ".0"))
    return cells if is_plain and NULLS.isdisjoint(cells) else list(map(identifier, cells))


def map_distinct(convert: Callable[[str], T], cells: list[str]) -> list[T]:
    """`map` for a column that repeats its values: each is converted once."""
    converted = {text: convert(text) for text in dict.fromkeys(cells)}
    return list(map(converted.__getitem__, cells))
