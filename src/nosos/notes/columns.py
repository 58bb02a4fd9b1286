"""Which columns of a table hold which parts of a record."""

from collections.abc import Collection, Sequence

from nosos.notes import column_names as usual
from nosos.notes.column_names import plain
from nosos.notes.fields import field_name
from nosos.notes.header import is_surely_header
from nosos.notes.options import OTHER_COLUMNS, ReadOptions, flag
from nosos.notes.tables.table import Table
from nosos.runtime.errors import NososError


class Columns:
    """The columns, by their place in the header. One that the table lacks is None."""

    def __init__(self, name: str, table: Table, options: ReadOptions, optional: Collection[str] = ()) -> None:
        """`optional` are fields that may be absent."""
        self._name, self._table, self._options = name, table, options
        self._header = table.header
        self._plain = [plain(cell) for cell in table.header]
        self._roles: dict[str, int | None] = {}
        self.text = list(dict.fromkeys(self.named(name, "text") for name in options.text))
        self.id, self.patient, self.date, self.site = map(self._role, ("id", "patient", "date", "site"))
        self.label = (
            self.named(options.label, "label") if options.label and options.labelled is not False else None
        )
        if self.label in self.text:
            raise self._refusal("one column is given as both the text and the label", "label")
        self.text = self.text or self._usual_text()
        if self.label is None and options.labelled is not False:
            self.label = self._usual_label()
        self.further_labels = [] if self.label is None else self._further_labels(self._plain[self.label])
        self.after_label = self._after_label()
        self.numbered = self.id is None or self._plain[self.id] in usual.SERIAL
        self._roles = {role: getattr(self, role) for role in ("label", "id", "patient", "date", "site")}
        self.fields = {field_name(name): self._field(name, name in optional) for name in options.fields}
        self.extra = {name: self.named(name, "extra") for name in options.extra if name != OTHER_COLUMNS}
        if OTHER_COLUMNS in options.extra:
            used = {*self.text, self.label, self.id, *self.extra.values()}
            self.extra |= {
                name: index for index, name in enumerate(self._header) if name and index not in used
            }

    @property
    def used(self) -> set[int]:
        single = (*self._roles.values(), self.after_label, *self.fields.values())
        several = (*self.text, *self.further_labels, *self.extra.values())
        return {*several, *(index for index in single if index is not None)}

    def describe(self) -> str:
        parts = ["text: " + " + ".join(self._header[index] for index in self.text)]
        parts += [
            f"{role}: {self._header[index]}" for role, index in self._roles.items() if index is not None
        ]
        return "; ".join(parts)

    def named(self, name: str, option: str) -> int:
        """The column that the user named in an option."""
        if (index := self._find(name)) is None:
            raise self._refusal(f"there is no column {name!r}", option)
        return index

    def _find(self, name: str) -> int | None:
        """By its exact name, in another spelling, by its role as in `date`, or as a field such as `sex`."""
        key, field = plain(name), plain(field_name(name))
        found = [index for index, cell in enumerate(self._header) if cell == name]
        found = found or [index for index, cell in enumerate(self._plain) if cell and cell == key]
        if not found and (index := self._roles.get("label" if key == "diagnosis" else key)) is not None:
            return index
        found = found or [
            index for index, cell in enumerate(self._header) if field and plain(field_name(cell)) == field
        ]
        if len(found) > 1:
            raise NososError(f"{self._name}: {len(found)} columns are called {name!r}. Rename all but one.")
        return next(iter(found), None)

    def _role(self, role: str) -> int | None:
        if name := getattr(self._options, role):
            return self.named(name, role)
        return next(iter(_matching(self._plain, usual.ROLES[role])), None)

    def _field(self, name: str, optional: bool) -> int | None:
        index = self._find(name) if optional else self.named(name, "fields")
        if index is not None and index in (
            *self.text,
            self.label,
            *self.further_labels,
            self.id,
            self.patient,
        ):
            raise NososError(
                f"{self._name}: {name!r} is the note, the diagnosis or an identifier, so a model must not "
                f"learn from it as a field. Leave it out of {flag('fields')}."
            )
        return index

    def _usual_text(self) -> list[int]:
        given = {plain(name) for name in (self._options.label, self._options.id) if name}
        for spelling in (self._plain, self._inner_names()):
            names = ["" if name in given else name for name in spelling]
            parts = _matching(names, [usual.TEXT_PARTS])
            # Beside named parts, a vague name such as "description" may well describe the diagnosis.
            whole = _matching(names, usual.TEXT[:1] if parts else usual.TEXT)
            # Allergies or a past history alone are no note: it must be in a column of some other name.
            if self._only(whole, "note", "text") is not None or _matching(names, [usual.COMPLAINTS]):
                return sorted(whole + parts)
        if len(others := {*range(len(self._header))} - {self.label}) == 1 and self._table.has_named_columns:
            return list(others)
        raise self._refusal("no column has a usual name for the note", "text")

    def _usual_label(self) -> int | None:
        names, inner = (
            ["" if index in self.text else name for index, name in enumerate(spelling)]
            for spelling in (self._plain, [plain(name.rpartition(".")[2]) for name in self._header])
        )
        found = _matching(names, usual.LABEL) or _matching(inner, usual.LABEL[:1])
        found = found or [index for index, name in enumerate(names) if usual.is_first_diagnosis(name)][:1]
        if not found and self._options.labelled:
            raise self._refusal("no column has a usual name for the diagnosis", "label")
        return self._only(found, "diagnosis", "label")

    def _further_labels(self, label: str) -> list[int]:
        taken = (self.label, *self.text)
        return [
            index
            for index, name in enumerate(self._plain)
            if index not in taken and usual.is_further_diagnosis(name, label)
        ]

    def _after_label(self) -> int | None:
        """The next column, unless a diagnosis may belong there."""
        if self.label is None or self.label + 1 == len(self._header):
            return None
        return None if usual.ABOUT_DIAGNOSES.search(self._plain[self.label + 1]) else self.label + 1

    def _inner_names(self) -> list[str]:
        """The names with nested keys cut to their last part, so that `病历内容.主诉` is `主诉`.

        `diagnosis.text` is not cut, since it would give the answer away.
        """
        return [
            name if name in usual.USUAL or usual.ABOUT_DIAGNOSES.search(plain(outer)) else plain(inner)
            for name, cell in zip(self._plain, self._header, strict=True)
            for outer, _, inner in [cell.rpartition(".")]
        ]

    def _only(self, found: list[int], role: str, option: str) -> int | None:
        if len(found) > 1:
            names = " or ".join(repr(self._header[index]) for index in found)
            raise self._refusal(f"the {role} could be {names}", option)
        return found[0] if found else None

    def _refusal(self, cause: str, option: str) -> NososError:
        if not self._header:
            return NososError(f"{self._name} is empty. Give a file that holds notes.")
        advice = "Choose one of them" if option in ("extra", "where") else f"Choose with {flag(option)}"
        if self._table.has_named_columns or is_surely_header(self._header, self._table.top, self._options):
            names = ", ".join(
                cell if len(cell) <= 40 else "(long name)" for cell in self._header[:60] if cell
            )
            return NososError(f"{self._name}: {cause}. The columns are: {names}. {advice}.")
        return NososError(
            f"{self._name}: {cause}, and the first row may be a note, not a header. Add a header row such as "
            f"text,label; if there is one, name the column with {flag(option)}, or check the encoding."
        )


def _matching(names: Sequence[str], groups: Sequence[frozenset[str]]) -> list[int]:
    """The places of the names in the first group that has any."""
    matches = ([index for index, name in enumerate(names) if name in group] for group in groups)
    return next(filter(None, matches), [])
