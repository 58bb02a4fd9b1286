"""The tree of codes, from a table's parent column or from how its codes are written."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence

import msgspec
from msgspec.structs import replace

from nosos.runtime.errors import NososError

CATEGORY_LENGTH = 3
_SYSTEM = re.compile(r"^(icd[\w-]*|snomed[\w-]*|omop|meddra) ?: ?")
_ICD10 = re.compile(r"[a-z]\d[\da-z]\w{1,4}")


class Entry(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """One row of a code table."""

    code: str
    name: str  # empty for a parent that the table implies and does not list
    parent: str = ""
    terms: tuple[str, ...] = ()  # inclusion terms: other words for what the code covers
    sex: str = ""  # "female" or "male", if only such patients can have it


def stem(code: str) -> str:
    """A code in lower case, without its system or a dagger's second code: `A01.0+G01*` gives `a01.0`."""
    code = _SYSTEM.sub("", unicodedata.normalize("NFKC", code).casefold().strip())
    return re.split(r"[+†]", code)[0].rstrip("*. ")


def truncated(code: str, length: int) -> str:
    """The first `length` characters of a code, not counting its dot."""
    return code[: length + ("." in code[:length])].rstrip(".")


def complete(entries: Iterable[Entry]) -> tuple[list[Entry], list[int]]:
    """The entries in order of code, with every parent among them, and the row of each one's parent or -1."""
    entries = list(entries)
    stems = {entry.code: stem(entry.code) for entry in entries}
    codes = {own: code for code, own in sorted(stems.items(), reverse=True)}
    dotted = any("." in own for own in codes)
    undotted = {own.replace(".", ""): code for own, code in codes.items()}
    parents: dict[str, str] = {}
    for entry in entries:
        if entry.parent in stems:
            parent = entry.parent
        elif entry.parent:
            parent = undotted.get(stem(entry.parent).replace(".", ""), entry.parent)
        else:
            prefix = _longest_prefix(stems[entry.code], codes, dotted)
            parent = codes[prefix] if prefix else _category(entry.code, dotted)
        parents.setdefault(entry.code, "" if parent == entry.code else parent)
    entries += [Entry(code, "") for code in set(parents.values()) - stems.keys() - {""}]
    entries.sort(key=lambda entry: entry.code)
    entries = [replace(entry, parent=parents.get(entry.code, "")) for entry in entries]
    rows = {entry.code: row for row, entry in reversed(list(enumerate(entries)))}
    return entries, [rows.get(entry.parent, -1) for entry in entries]


def _longest_prefix(code: str, codes: Container[str], dotted: bool) -> str:
    """The nearest ancestor of a stem among other stems, or ""."""
    for end in range(len(code) - 1, CATEGORY_LENGTH - 1, -1):
        # Where children follow a dot, the tumour type M8010/3 is no child of M80.
        runs_on = dotted and "." not in code[:end] and code[end].isdigit()
        if code[:end] in codes and not runs_on:
            return code[:end]
    return ""


def depths(entries: Sequence[Entry], parents: Sequence[int]) -> list[int]:
    """1 for a code with no parent, 2 for its children, and so on. Refuses parents that form a circle."""
    found = [0] * len(parents)
    for row in range(len(parents)):
        path: dict[int, None] = {}
        while row >= 0 and not found[row]:
            if row in path:
                raise NososError(f"The code {entries[row].code} is its own ancestor. Mend the parent column.")
            path[row], row = None, parents[row]
        for depth, step in enumerate(reversed(path), 1 if row < 0 else found[row] + 1):
            found[step] = depth
    return found


def _category(code: str, dotted: bool) -> str:
    """The category of a code whose table lists only the full codes, or ""."""
    if "." in code:
        return code.partition(".")[0]
    return code[:CATEGORY_LENGTH] if not dotted and _ICD10.fullmatch(code.casefold()) else ""
