"""The columnar batch that carries records from every reader to every method."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import chain, compress
from operator import itemgetter
from typing import Any, Self

from nosos.notes.column_names import plain
from nosos.notes.fields import field_name
from nosos.notes.frames import make_frame
from nosos.runtime.arrays import Array

_LISTS = ("texts", "diagnoses", "ids", "patients", "dates", "sites")
_TABLES = ("fields", "extra")


@dataclass(frozen=True)
class Records:
    """Parallel lists. A missing value is "", and a column that the records lack is None."""

    texts: list[str]
    diagnoses: list[tuple[str, ...]] | None = None  # each record's labels, the principal diagnosis first
    ids: list[str] | None = None
    patients: list[str] | None = None
    dates: list[str] | None = None  # as 2024-03-15
    sites: list[str] | None = None
    fields: dict[str, list[str]] = field(default_factory=dict)  # what a model learns from beside the text
    extra: dict[str, list[str]] = field(default_factory=dict)  # other columns that were asked for
    numbered: bool = field(default=False, compare=False)  # the ids are row numbers, which identify nothing

    @classmethod
    def of(cls, texts: Iterable[str], labels: Iterable[str] | None = None, **columns: Any) -> Self:
        """Records with at most one diagnosis each."""
        alone = cache(lambda label: (label,) if label else ())
        return cls(list(texts), None if labels is None else list(map(alone, labels)), **columns)

    @classmethod
    def concatenate(cls, batches: Iterable["Records"]) -> Self:
        """One batch from several. A column that only some have is missing in the others."""
        parts = list(batches)

        def joined(columns: list[Any], missing: Any = "") -> Any:
            if all(column is None for column in columns):
                return None
            pairs = zip(columns, parts, strict=True)
            return list(chain.from_iterable(column or [missing] * len(part) for column, part in pairs))

        columns = {
            name: joined([getattr(part, name) for part in parts], () if name == "diagnoses" else "")
            for name in _LISTS
        }
        for name in _TABLES:
            tables = [getattr(part, name) for part in parts]
            keys = dict.fromkeys(chain.from_iterable(tables))
            columns[name] = {key: joined([table.get(key) for table in tables]) for key in keys}
        columns["texts"] = columns["texts"] or []
        return cls(**columns, numbered=any(part.numbered for part in parts))

    @cached_property
    def principal(self) -> list[str]:
        """Each record's principal diagnosis."""
        return [own[0] if own else "" for own in self.diagnoses or [()] * len(self)]

    @property
    def labels(self) -> list[str] | None:
        """`principal`, or None if the records have no diagnoses."""
        return None if self.diagnoses is None else self.principal

    def column(self, name: str) -> list[str] | None:
        """An extra column, a field, or id, patient, date, site, text or label. None if there is none."""
        if name in self.extra:
            return self.extra[name]
        columns = {**self._by_role(), "label": self.labels, **self.fields, **self.extra}
        key = plain(field_name(name))
        return next((column for own, column in columns.items() if plain(field_name(own)) == key), None)

    def to_frame(self, library: str = "polars") -> Any:
        """A "polars" or "pandas" frame. `label` holds lists if any record has several diagnoses."""
        several = any(labels[1:] for labels in self.diagnoses or ())
        labels = list(map(list, self.diagnoses or ())) if several else self.labels
        columns = {**self._by_role(), "label": labels, **self.fields}
        if self.numbered:  # read again, row numbers would pass for ids
            del columns["id"]
        held = {name: column for name, column in columns.items() if column is not None}
        return make_frame(held | {name: self.extra[name] for name in self.extra if name not in held}, library)

    def _by_role(self) -> dict[str, Any]:
        return {
            "id": self.ids,
            "patient": self.patients,
            "date": self.dates,
            "site": self.sites,
            "text": self.texts,
        }

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return f"<{len(self):,} records>"  # never the notes themselves: a repr ends up in logs

    def __getitem__(self, rows: slice) -> Self:
        return self._mapped(itemgetter(rows))

    def where(self, kept: Sequence[bool] | Array) -> Self:
        return self._mapped(lambda column: list(compress(column, kept)))

    def take(self, rows: Sequence[int] | Array) -> Self:
        return self._mapped(lambda column: [column[row] for row in rows])

    def _mapped(self, pick: Callable[[list[Any]], list[Any]]) -> Self:
        columns: dict[str, Any] = {
            name: pick(column) for name in _LISTS if (column := getattr(self, name)) is not None
        }
        for name in _TABLES:
            columns[name] = {key: pick(column) for key, column in getattr(self, name).items()}
        return replace(self, **columns)
