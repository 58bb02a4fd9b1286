"""The values of a table as text, spelled alike whichever format they were saved in."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeVar

T = TypeVar("T")

# How databases, pandas and R write a missing value.
NULLS = frozenset(["NULL", "null", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "None", "<NA>", "#N/A", "\\N"])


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
    """An id or a site without what saving adds to it: spaces, a closing .0, or Excel's ="..." around it."""
    text = text.strip()
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    whole, point, zeros = text.partition(".")
    if point and whole.isdigit() and not zeros.strip("0"):
        return whole
    return "" if text in NULLS else text


def identifiers(cells: list[str]) -> list[str]:
    stripped = list(map(str.strip, cells))
    joined = "".join(stripped)
    if ".0" in joined or '="' in joined or not NULLS.isdisjoint(stripped):
        return list(map(identifier, stripped))
    return stripped


def map_distinct(convert: Callable[[str], T], cells: list[str]) -> list[T]:
    """`map` for a column that repeats its values: each is converted once."""
    converted = {text: convert(text) for text in set(cells)}
    return list(map(converted.__getitem__, cells))
