"""The ICD-10 codes that patients of only one sex can have."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from nosos.codes.hierarchy import Entry

# Pregnancy and childbirth; and the diseases, tumours, malformations, injuries and care of the genital organs.
_FEMALE = re.compile(
    r"""O\d[\dA] | N[78]\d | N9[0-8] | N99([23]|83) | C5[1-8] | C796 | D06 | D07[0-3] | D2[5-8] | D39
    | Q5[0-2] | Q96 | A181[678] | A34 | A5901 | A600[34] | B373 | E28 | E894 | F53 | I863 | L292 | R87
    | S314 | S37[4-6] | T19[23] | T833 | Z014 | Z124 | Z3[2-79A] | Z780 | Z854[0-4] | Z907[12] | Z975""",
    re.IGNORECASE | re.VERBOSE,
)
_MALE = re.compile(
    r"""N4\d | N5[0-3] | C6[0-3] | D07[4-6] | D176 | D29 | D40 | Q5[3-5] | Q98 | A181[45] | A5902 | A600[12]
    | B260 | B3742 | E29 | E895 | F524 | I861 | L291 | R86 | S31[23] | Z125 | Z854[5-9] | Z9852""",
    re.IGNORECASE | re.VERBOSE,
)
# ICPC's codes look like ICD-10's and mean other things, but none starts with these letters.
_ONLY_IN_ICD10 = re.compile(r"[CEGIJMOQ]\d\d", re.I)


def with_sexes(entries: Sequence[Entry]) -> list[Entry]:
    """In a table of ICD-10 codes, fills in the sex of each entry that gives none."""
    if not any(_ONLY_IN_ICD10.match(entry.code) for entry in entries):
        return list(entries)
    return [
        entry if entry.sex else replace(entry, sex=_sex_of(entry.code.replace(".", ""))) for entry in entries
    ]


def _sex_of(code: str) -> str:
    return "female" if _FEMALE.match(code) else "male" if _MALE.match(code) else ""
