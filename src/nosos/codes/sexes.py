"""The ICD-10 codes that patients of only one sex can have."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from nosos.codes.hierarchy import Entry

# Pregnancy and childbirth, and the diseases, tumours and malformations of the genital organs.
_FEMALE = re.compile(r"(O\d[\dA]|N[78]\d|N9[0-8]|C5[1-8]|D06|D2[5-8]|D39|Q5[0-2]|Z3[2-79A])", re.I)
_MALE = re.compile(r"(N4\d|N5[0-3]|C6[0-3]|D29|D40|Q5[3-5])", re.I)
# ICPC's codes look like ICD-10's and mean other things, but none starts with these letters.
_ONLY_IN_ICD10 = re.compile(r"[CEGIJMOQ]\d\d", re.I)


def with_sexes(entries: Sequence[Entry]) -> list[Entry]:
    """In a table of ICD-10 codes, fills in the sex of each entry that gives none."""
    if not any(_ONLY_IN_ICD10.match(entry.code) for entry in entries):
        return list(entries)
    return [entry if entry.sex else replace(entry, sex=_sex_of(entry.code)) for entry in entries]


def _sex_of(code: str) -> str:
    return "female" if _FEMALE.match(code) else "male" if _MALE.match(code) else ""
