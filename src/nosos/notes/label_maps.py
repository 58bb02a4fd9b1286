"""A table of old labels and the labels that replace them."""

from pathlib import Path

from nosos.notes.column_names import plain
from nosos.notes.labels import disease_key
from nosos.notes.tables import read_table
from nosos.runtime.errors import NososError

_HEADERS = (("old", "new"), ("from", "to"), ("oldlabel", "newlabel"), ("旧", "新"), ("原名称", "新名称"))


def read_label_map(path: Path) -> dict[str, str]:
    table = read_table(path, names=[name for pair in _HEADERS for name in pair])
    header = [plain(name) for name in table.header]
    if not (names := next((pair for pair in _HEADERS if set(pair) <= set(header)), None)):
        raise NososError(f"{path} needs a header row with the columns old and new.")
    changes: dict[str, tuple[str, str]] = {}
    for row in table.rows():
        old, new = (row[header.index(name)].strip() for name in names)
        if not old:
            raise NososError(f"{path} has a row with no old label. Fill it in, or delete the row.")
        if disease_key(other := changes.setdefault(disease_key(old), (old, new))[1]) != disease_key(new):
            raise NososError(f"{path} gives {old!r} two new labels, {other!r} and {new!r}. Keep one.")
    return dict(changes.values())
