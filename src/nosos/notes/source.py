"""Notes in batches, whatever they were read from."""

from collections import Counter
from collections.abc import Iterator
from typing import Protocol

from nosos.notes.batch import Records
from nosos.notes.labels import disease_key
from nosos.runtime.errors import NososError
from nosos.runtime.limits import MAX_NOTE_CHARACTERS
from nosos.runtime.progress import track

BATCH_CHARACTERS = 2_000_000
_ROW_COST = 16  # counted for each row, so that a batch of empty notes is bounded too

Row = tuple[str, str, str, str, tuple[str, ...]]  # id, text, label, patient, extra columns


class Format(Protocol):
    """One way of holding notes. It keeps no file open between passes, so it can be sent to a worker."""

    description: str
    has_labels: bool
    has_patients: bool

    def rows(self, left_out: Counter[str]) -> Iterator[Row]: ...


class Source:
    """Yields batches of `Records`, as often as it is iterated. `left_out` is complete after a pass."""

    def __init__(self, name: str, held: Format, extra: tuple[str, ...], commonest: int | None) -> None:
        self.name = name
        self.description = held.description
        self.left_out: Counter[str] = Counter()
        self._held = held
        self._extra = extra
        self._commonest = commonest
        self._kept_labels: set[str] | None = None

    def __iter__(self) -> Iterator[Records]:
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

    def read(self) -> Records:
        """Every record at once."""
        return Records.concatenate([self._notes([]), *self])

    def _notes(self, rows: list[Row]) -> Records:
        return Records.of(
            [row[1] for row in rows],
            [row[2] for row in rows] if self._held.has_labels else None,
            ids=[row[0] for row in rows],
            patients=[row[3] for row in rows] if self._held.has_patients else None,
            extra={name: [row[4][index] for row in rows] for index, name in enumerate(self._extra)},
            numbered=getattr(self._held, "numbered", False),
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
