"""The age and sex of the patients in a hospital export."""

import re
from typing import NamedTuple

_YEAR_FIRST = re.compile(r"(\d{4})(?:\D?(\d\d?)(?:\D?(\d\d?))?)?")
_OLDEST = 90  # MIMIC-III makes older patients 300 years old, to hide who they are


class Patient(NamedTuple):
    sex: str = ""
    born: str = ""  # a date that starts with the year, or the year alone

    def age_on(self, day: str) -> str:
        """In whole years, and for infants in months."""
        born, then = date_parts(self.born), date_parts(day)
        if not born or not then:
            return ""
        born, then = born[: len(then)], then[: len(born)]
        years = then[0] - born[0] - (then[1:] < born[1:])
        if years < 0:
            return ""
        if years < 2 and len(born) > 1:
            return f"{12 * (then[0] - born[0]) + then[1] - born[1] - (then[2:] < born[2:])} months"
        return str(_OLDEST if years > 150 else years)


def date_parts(date: str) -> list[int]:
    """The year, month and day, as far as they are given. Nothing, unless the year comes first."""
    found = _YEAR_FIRST.match(date)
    return [int(part) for part in found.groups() if part] if found else []
