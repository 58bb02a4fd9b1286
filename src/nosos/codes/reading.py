"""Code tables from ICD-10-CM and from users' files."""

import re
from collections.abc import Iterator
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from nosos.codes.hierarchy import Entry
from nosos.codes.table import CodeTable
from nosos.notes.column_names import plain
from nosos.notes.fields import field_value
from nosos.notes.frames import library_of
from nosos.notes.tables import Table, read_table
from nosos.notes.tables.frame import Frame
from nosos.runtime.errors import NososError

MAX_CODES = 100_000
ICD10CM = "icd10cm"
# The usual names of each column, as `plain` spells them, the likeliest first.
_COLUMNS = {
    "code": """code icdcode icd icd10 icd9 icd10code icd9code diagnosiscode conceptcode código codigo код
        编码 編碼 代码 代碼 诊断编码 疾病编码 主要编码 icd编码""",
    "name": """name title longtitle description longdescription conceptname diagnosis nombre descripción
        название 名称 名稱 诊断名称 疾病名称""",
    "parent": "parent parentcode 上级编码 父编码",
    "terms": "terms synonyms inclusionterms 别名 同义词",
    "sex": "sex gender 性别",
}
_BETWEEN_TERMS = re.compile(r"[|;；\n]")


def open_codes(source: Any) -> CodeTable:
    """`"icd10cm"`, or a file or data frame with the columns `code` and `name`, and perhaps the others."""
    if isinstance(source, CodeTable):
        return source
    if library_of(source):
        return CodeTable.of(_entries(Frame(source), "The frame"), "a data frame")
    if not isinstance(source, str | PathLike):
        raise NososError(f"Codes must be {ICD10CM}, a file or a data frame, not {type(source).__name__}.")
    if (path := Path(source)).is_file():
        table = read_table(path, " ".join(_COLUMNS.values()).split())
        return CodeTable.of(_entries(table, str(path)), path.name)
    if plain(str(source)) == ICD10CM:
        return _icd10cm()
    raise NososError(f"There is no code table at {source}. Give {ICD10CM}, or a file of codes and names.")


@cache
def _icd10cm() -> CodeTable:
    """Categories and the codes under them. Chapters and blocks are never anyone's diagnosis."""
    import simple_icd_10_cm as icd

    entries = (
        Entry(
            code,
            icd.get_description(code),
            "" if icd.is_category(code) else icd.get_parent(code),
            (*icd.get_inclusion_term(code), *icd.get_includes(code)),
        )
        for code in dict.fromkeys(icd.get_all_codes())
        if icd.is_category_or_subcategory(code)
    )
    return CodeTable.of(entries, ICD10CM)


def _places(table: Table, source: str) -> list[int | None]:
    """Where each of `_COLUMNS` is. The names may have any heading, if no other column is left over."""
    header = list(map(plain, table.header))
    places = [
        next((header.index(n) for n in names.split() if n in header), None) for names in _COLUMNS.values()
    ]
    if places[1] is None and len(others := set(range(len(header))) - set(places)) == 1:
        places[1] = others.pop()
    if None in places[:2]:
        raise NososError(f"{source} is no code table. It needs a header with the columns code and name.")
    return places


def _entries(table: Table, source: str) -> Iterator[Entry]:
    places = _places(table, source)
    seen: set[tuple[str, str]] = set()
    for cells in table.rows():
        code, name, parent, terms, sex = ("" if place is None else cells[place].strip() for place in places)
        name = " ".join(name.split())
        if code and (code, name.casefold()) not in seen:
            seen.add((code, name.casefold()))
            if len(seen) > MAX_CODES:
                raise NososError(f"{source} is over the limit of {MAX_CODES:,} codes. Keep fewer.")
            listed = tuple(filter(None, map(str.strip, _BETWEEN_TERMS.split(terms))))
            sex = field_value("sex", sex)
            yield Entry(code, name, parent, listed, sex if sex in ("female", "male") else "")
    if not seen:
        raise NososError(f"{source} holds no codes. Give a table with a code and a name in each row.")
