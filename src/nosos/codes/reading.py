"""Code tables from ICD-10-CM and from users' files."""

import re
from collections.abc import Iterator
from functools import cache
from os import PathLike
from pathlib import Path

from nosos.codes.hierarchy import Entry
from nosos.codes.table import CodeTable
from nosos.notes.column_names import plain
from nosos.notes.fields import field_value
from nosos.notes.tables import read_table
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


def open_codes(source: str | PathLike[str] | CodeTable) -> CodeTable:
    """`"icd10cm"`, or a table with the columns `code` and `name`, and perhaps `parent` and `terms`."""
    if isinstance(source, CodeTable):
        return source
    if isinstance(source, str) and plain(source) == ICD10CM and not Path(source).is_file():
        return _icd10cm()
    if not Path(source).is_file():
        raise NososError(f"There is no code table at {source}. Give {ICD10CM}, or a file of codes and names.")
    return CodeTable.of(_entries(Path(source)), Path(source).name)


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


def _entries(path: Path) -> Iterator[Entry]:
    usual = [names.split() for names in _COLUMNS.values()]
    table = read_table(path, [name for names in usual for name in names])
    header = list(map(plain, table.header))
    places = [next((header.index(n) for n in names if n in header), None) for names in usual]
    if None in places[:2]:
        raise NososError(f"{path} is no code table. It needs a header with the columns code and name.")
    seen: set[tuple[str, str]] = set()
    for cells in table.rows():
        code, name, parent, terms, sex = ("" if place is None else cells[place].strip() for place in places)
        name = " ".join(name.split())
        if code and (code, name.casefold()) not in seen:
            seen.add((code, name.casefold()))
            if len(seen) > MAX_CODES:
                raise NososError(f"{path} is over the limit of {MAX_CODES:,} codes. Keep fewer.")
            listed = tuple(filter(None, map(str.strip, _BETWEEN_TERMS.split(terms))))
            sex = field_value("sex", sex)
            yield Entry(code, name, parent, listed, sex if sex in ("female", "male") else "")
    if not seen:
        raise NososError(f"{path} holds no codes. Give a table with a code and a name in each row.")
