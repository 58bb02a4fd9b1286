"""Conditions that choose rows, such as `site=east`, `age<18` or `date>=2021-01-01`."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from nosos.notes.cells import map_distinct
from nosos.notes.dates import as_date
from nosos.notes.fields import field_value, numbers_in
from nosos.notes.labels import disease_key
from nosos.notes.options import flag
from nosos.runtime.errors import NososError

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FORM = re.compile(r"([^<>=!]+)(<=|>=|!=|==?|<|>)(.*)", re.DOTALL)
_DATE = re.compile(r"\d{4}[-/年]\d\d?(?!\d).*|\d+([-/.])\d\d?\1\d+")
_YEAR, _MONTH = re.compile(r"\d{4}年?"), re.compile(r"\d{4}[-/.年]\d\d?月?")


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    values: tuple[str, ...]  # `site=east|west` allows either

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _FORM.fullmatch(text.replace("≥", ">=").replace("≤", "<=").strip())):
            raise NososError(
                f"{flag('where')} takes a condition such as site=east, age<18 or date>=2021-01-01."
            )
        values = tuple(value.strip().strip("'\"") for value in found[3].split("|"))
        return cls(found[1].strip(), found[2], values)

    @property
    def is_about_dates(self) -> bool:
        return any(map(_DATE.fullmatch, self.values))

    def on_dates(self, dates: list[str]) -> list[bool]:
        """A year or a month stands for all its days, so `date<=2021` includes December."""
        periods = [
            as_date(value)[: 4 if _YEAR.fullmatch(value) else 7 if _MONTH.fullmatch(value) else 10]
            for value in self.values
        ]
        return map_distinct(
            lambda day: self._holds([(day[: len(period) or 10], period) for period in periods]), dates
        )

    def on_diagnoses(self, diagnoses: list[tuple[str, ...]]) -> list[bool]:
        """A record meets `label=Gout` if any of its diagnoses does."""
        keys = [disease_key(value) for value in self.values]
        met = {
            labels: self._holds([(disease_key(label), key) for label in labels or [""] for key in keys])
            for labels in set(diagnoses)
        }
        return [met[labels] for labels in diagnoses]

    def on_cells(self, name: str, cells: list[str]) -> list[bool]:
        """Values are compared as fields are: 4.0 is 4, and 男 is M. `name` is the column's, as written."""
        read: Callable[[str], Any] = str
        if self.sign in _ORDERINGS:
            read = numbers_in
        values = [read(field_value(self.column, value)) for value in self.values]
        if self.sign in _ORDERINGS and not all(values):
            raise NososError(f"The condition on {self.column!r} needs a number or a date after {self.sign}.")
        return map_distinct(
            lambda text: self._holds([(read(field_value(name, text)), value) for value in values]), cells
        )

    def _holds(self, pairs: list[tuple[Any, Any]]) -> bool:
        """Of pairs of a row's value and the condition's. A missing value is neither more nor less."""
        if self.sign in _ORDERINGS:
            return any(own and _ORDERINGS[self.sign](own, value) for own, value in pairs)
        return any(own == value for own, value in pairs) != (self.sign == "!=")
