"""Notes in batches, whatever they were read from."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from nosos.notes.labels import disease_key
from nosos.runtime.errors import NososError
from nosos.runtime.limits import MAX_NOTE_CHARACTERS
from nosos.runtime.progress import track

BATCH_CHARACTERS = 2_000_000
_ROW_COST = 16  # counted for each row, so that a batch of empty notes is bounded too

Row = tuple[str, str, str, str, tuple[str, ...]]  # id, text, label, patient, extra columns


@dataclass
class Notes:
    """Parallel lists. A missing value is "", and a column that the file lacks is None."""

    ids: list[str]
    texts: list[str]
    labels: list[str] | None = None
    patients: list[str] | None = None
    extra: dict[str, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return f"<{len(self):,} notes>"  # never the notes themselves: a repr ends up in logs


class Format(Protocol):
    """One way of holding notes. It keeps no file open between passes, so it can be sent to a worker."""

    description: str
    has_labels: bool
    has_patients: bool

    def rows(self, left_out: Counter[str]) -> Iterator[Row]: ...


class Source:
    """Yields batches of `Notes`, as often as it is iterated. `left_out` is complete after a pass."""

    def __init__(self, name: str, held: Format, extra: tuple[str, ...], commonest: int | None) -> None:
        self.name = name
        self.description = held.description
        self.left_out: Counter[str] = Counter()
        self._held = held
        self._extra = extra
        self._commonest = commonest
        self._kept_labels: set[str] | None = None

    def __iter__(self) -> Iterator[Notes]:
        left_out: Counter[str] = Counter()
        rows = self._held.rows(left_out)
        if self._commonest is not None:
            rows = self._of_commonest_diseases(rows, left_out)
        batch: list[Row] = []
        size = 0
        for row in rows:
            if (length := len(row[1])) > MAX_NOTE_CHARACTERS:
                raise NososError(
                    f"{self.name}: note {row[0][:80]!r} is over the limit of "
                    f"{MAX_NOTE_CHARACTERS:,} characters. Split it."
                )
            batch.append(row)
            size += length + _ROW_COST
            if size >= BATCH_CHARACTERS:
                yield self._notes(batch)
                batch, size = [], 0
        self.left_out = left_out
        if batch:
            yield self._notes(batch)

    def read(self) -> Notes:
        """Every note at once."""
        whole = self._notes([])
        for batch in self:
            whole.ids += batch.ids
            whole.texts += batch.texts
            if whole.labels is not None:
                whole.labels += batch.labels or []
            if whole.patients is not None:
                whole.patients += batch.patients or []
            for name, values in batch.extra.items():
                whole.extra[name] += values
        return whole

    def _notes(self, rows: list[Row]) -> Notes:
        return Notes(
            [row[0] for row in rows],
            [row[1] for row in rows],
            [row[2] for row in rows] if self._held.has_labels else None,
            [row[3] for row in rows] if self._held.has_patients else None,
            {name: [row[4][index] for row in rows] for index, name in enumerate(self._extra)},
        )

    def _of_commonest_diseases(self, rows: Iterator[Row], left_out: Counter[str]) -> Iterator[Row]:
        if self._kept_labels is None:
            self._kept_labels = self._commonest_labels()
        for row in rows:
            if row[2] in self._kept_labels:
                yield row
            elif row[2].strip():
                left_out[f"not among the {self._commonest} commonest diseases"] += 1
            else:
                left_out["no diagnosis"] += 1

    def _commonest_labels(self) -> set[str]:
        rows = track(self._held.rows(Counter()), "Counting diseases")
        spellings = Counter(row[2] for row in rows if row[1].strip() and row[2].strip())
        diseases: Counter[str] = Counter()
        for label, count in spellings.items():
            diseases[disease_key(label)] += count
        # Ties go by name, so the choice does not depend on the order of the rows.
        kept = set(sorted(diseases, key=lambda key: (-diseases[key], key))[: self._commonest])
        return {label for label in spellings if disease_key(label) in kept}
