"""Which row is the header, and which columns hold the text, the label, the id and the patient."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nosos.notes import column_names
from nosos.notes.column_names import plain
from nosos.runtime.errors import NososError

TOP_ROWS = 30  # the header is among these


@dataclass(frozen=True)
class Wanted:
    """What the user asked for."""

    text: tuple[str, ...] = ()
    label: str | None = None
    id: str | None = None
    patient: str | None = None
    extra: tuple[str, ...] = ()
    labelled: bool | None = None

    @property
    def named(self) -> list[str]:
        return [name for name in (*self.text, self.label, self.id, self.patient, *self.extra) if name]

    def recognised(self, cells: Sequence[str]) -> int:
        """How many of these cells are usual column names, or names that the user gave."""
        names = {plain(cell) for cell in cells if len(cell) < 200} - {""}
        return len(names & (column_names.USUAL | set(map(plain, self.named))))


@dataclass(frozen=True)
class Columns:
    text: list[int]
    label: int | None
    id: int | None
    patient: int | None
    extra: list[int]

    def describe(self, header: Sequence[str]) -> str:
        others = {"label": self.label, "id": self.id, "patient": self.patient}
        parts = ["text: " + " + ".join(header[index] for index in self.text)]
        parts += [f"{role}: {header[index]}" for role, index in others.items() if index is not None]
        return "; ".join(parts)


def header_position(top: Sequence[Sequence[str]], wanted: Wanted) -> int:
    """The first row with the most known names, passing over a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in top]
    tabular = 2 * sum(count > 1 for count in filled) > sum(count > 0 for count in filled)
    merits = []
    for row, above, count, below in zip(top, [0, *filled], filled, [*filled[1:], 1], strict=False):
        known = wanted.recognised(row)
        if known == 1 and above == count > 1:  # one of many like rows, with a value such as "Allergies"
            known = 0
        # A lone known name heads a column of its own, unless it is padded or set apart as titles are.
        is_title = count == 1 and tabular and (not known or len(row) > 1 or not below)
        merits.append((known, count > 0 and not is_title))
    return merits.index(max(merits)) if merits else 0


def tidy_header(cells: Sequence[str]) -> list[str]:
    header = [" ".join(cell.split()) for cell in cells]
    while header and not header[-1]:
        header.pop()
    return header


class Chooser:
    def __init__(self, name: str, header: list[str], below: Sequence[Sequence[str]], wanted: Wanted) -> None:
        self._name, self._header, self._below, self._wanted = name, header, below, wanted
        self._plain = [plain(cell) for cell in header]

    def columns(self) -> Columns:
        wanted = self._wanted
        text = list(dict.fromkeys(self._named(name, "--text") for name in wanted.text))
        extra = [self._named(name, "its name") for name in wanted.extra]
        id = self._named(wanted.id, "--id") if wanted.id else self._first(column_names.ID)
        patient = (
            self._named(wanted.patient, "--patient") if wanted.patient else self._first(column_names.PATIENT)
        )
        label = None
        if wanted.label and wanted.labelled is not False:
            label = self._named(wanted.label, "--label")
        if label in text:
            raise self._refusal("one column is given as both the text and the label", "--text and --label")
        text = text or self._usual_text()
        if label is None and wanted.labelled is not False:
            label = self._only(self._usual(column_names.LABEL, text), "diagnosis", "--label")
        if label is None and wanted.labelled:
            raise self._refusal("no column has a usual name for the diagnosis", "--label")
        return Columns(text, label, id, patient, extra)

    def _usual_text(self) -> list[int]:
        given = {plain(name) for name in (self._wanted.label, self._wanted.id) if name}
        taken = [index for index, name in enumerate(self._plain) if name in given]
        parts = self._usual([column_names.TEXT_PARTS], taken)
        # Beside named parts, a vague name such as "description" may well describe the diagnosis.
        whole = self._usual(column_names.TEXT[:1] if parts else column_names.TEXT, taken)
        # Allergies or a past history alone are no note: it must be in a column of some other name.
        if self._only(whole, "note", "--text") is None and not self._usual([column_names.COMPLAINTS], taken):
            raise self._refusal("no column has a usual name for the note", "--text")
        return sorted(whole + parts)

    def _usual(self, groups: Sequence[frozenset[str]], taken: Sequence[int] = ()) -> list[int]:
        free = [(index, name) for index, name in enumerate(self._plain) if index not in taken]
        matches = ([index for index, name in free if name in group] for group in groups)
        return next(filter(None, matches), [])

    def _first(self, groups: Sequence[frozenset[str]]) -> int | None:
        return next(iter(self._usual(groups)), None)

    def _only(self, found: list[int], role: str, flag: str) -> int | None:
        if len(found) > 1:
            names = " or ".join(repr(self._header[index]) for index in found)
            raise self._refusal(f"the {role} could be {names}", flag)
        return found[0] if found else None

    def _named(self, name: str, flag: str) -> int:
        found = [index for index, cell in enumerate(self._header) if cell == name]
        found = found or [index for index, cell in enumerate(self._plain) if cell and cell == plain(name)]
        if len(found) > 1:
            raise NososError(f"{self._name}: {len(found)} columns are called {name!r}. Rename all but one.")
        if not found:
            raise self._refusal(f"there is no column {name!r}", flag)
        return found[0]

    def _refusal(self, cause: str, flag: str) -> NososError:
        if not self._header:
            return NososError(f"{self._name} is empty. Give a file that holds notes.")
        if not self._surely_a_header():
            return NososError(
                f"{self._name}: {cause}, and the first row may be a note, not a header. Add a header row "
                f"such as text,label; if there is one, name the column with {flag}, or check --encoding."
            )
        names = ", ".join(cell if len(cell) <= 40 else "(long name)" for cell in self._header[:60] if cell)
        return NososError(f"{self._name}: {cause}. The columns are: {names}. Choose with {flag}.")

    def _surely_a_header(self) -> bool:
        """Whether the row may be shown. In a file with no header, it is a patient's note."""
        if any(re.fullmatch(r"[\d\W]+", cell) or len(cell) > 200 for cell in self._header):
            return self._wanted.recognised(self._header) > 1
        known = self._wanted.recognised(self._header)
        if known > 1 or (known and all(len(cell.split()) < 4 and len(cell) <= 30 for cell in self._header)):
            return True
        recurs = any(a and a == b for row in self._below for a, b in zip(self._header, row, strict=False))
        identifiers = all(re.fullmatch(r"(?a)([A-Za-z_][\w.]{0,39})?", cell) for cell in self._header)
        over_numbers = any(
            all(re.search(r"\d", cell) for cell in cells) and not re.search(r"\d", name) and len(cells) > 1
            for name, *cells in zip(self._header, *filter(None, self._below), strict=False)
        )
        brief = all(
            len(cell.split()) < 4 and len(cell) <= (30 if cell.isascii() else 8) for cell in self._header
        )
        return (identifiers or (over_numbers and brief)) and not recurs and len(self._header) > 1
