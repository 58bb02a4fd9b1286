"""What a model has learned, stage by stage, as a fingerprint of each note and never its text."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Self

import numpy as np
from xxhash import xxh3_64_intdigest

from nosos.notes import Records
from nosos.runtime.arrays import Array, State

# A row a note: its fingerprint, and those of its disease and of the lot (a file, or a call) that brought it.
_COLUMNS = ("notes", "diseases", "lots")
_LONG_BYTES = 80


def digest(text: str) -> int:
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass"))


def fingerprints(batch: Records) -> Array:
    """Blind to the ends of lines and of notes, which change when a file is saved again."""
    notes = (f"{disease}\n{text.strip()}" for text, disease in zip(batch.texts, batch.principal, strict=True))
    return np.fromiter(map(_fingerprint, notes), np.uint64, len(batch.texts))


def _fingerprint(note: str) -> int:
    spelled = note.replace("\r\n", "\n").encode("utf-8", "surrogatepass")
    return xxh3_64_intdigest(spelled) & ~1 | (len(spelled) >= _LONG_BYTES)


def is_long(notes: Array) -> Array:
    """Whether each note is too long for two patients to have it by chance, as its lowest bit tells."""
    return (notes & 1).astype(bool)


def among(notes: Array, others: Array) -> Array:
    """Which notes are among the others, where each of the others can stand for only one."""
    return np.isin(_numbered(notes), _numbered(others))


def _numbered(notes: Array) -> Array:
    order = np.argsort(notes, kind="stable")
    ranks = np.empty(len(notes), np.uint64)
    ranks[order] = np.arange(len(notes)) - np.searchsorted(notes[order], notes[order])
    return notes + ranks


@dataclass(frozen=True)
class Stage:
    date: str
    lots: list[tuple[int, str]]  # the fingerprint and name of each
    notes: dict[str, int]  # by disease
    lexicon_share: float  # of its notes, those that name a term of the lexicon


@dataclass(frozen=True)
class Ledger:
    stages: list[Stage] = field(default_factory=list)
    columns: Mapping[str, Array] = field(
        default_factory=lambda: dict.fromkeys(_COLUMNS, np.empty(0, np.uint64))
    )

    @classmethod
    def of_stage(
        cls, lots: Iterable[tuple[str, Array, Array]], counts: Mapping[str, int], lexicon_share: float
    ) -> Self:
        """Each lot is a name, its notes' fingerprints and their diseases' digests."""
        marks, rows = [], []
        for name, notes, diseases in lots:
            marks.append((mark := xxh3_64_intdigest(np.sort(notes).data), name))
            rows.append([notes, diseases, np.full(len(notes), mark, np.uint64)])
        columns = dict(zip(_COLUMNS, np.concatenate(rows, axis=1), strict=True))
        return cls([Stage(date.today().isoformat(), marks, dict(counts), lexicon_share)], columns)

    @property
    def notes(self) -> Array:
        return self.columns["notes"]

    def counts(self) -> Counter[str]:
        return sum((Counter(stage.notes) for stage in self.stages), Counter())

    def lexicon_share(self) -> float:
        sizes = [sum(stage.notes.values()) for stage in self.stages]
        return sum(stage.lexicon_share * size for stage, size in zip(self.stages, sizes, strict=True)) / max(
            sum(sizes), 1
        )

    def lots(self) -> dict[int, Array]:
        """The fingerprints of each lot's notes, in the order of its rows."""
        order = np.argsort(self.columns["lots"], kind="stable")
        marks, firsts = np.unique(self.columns["lots"][order], return_index=True)
        return dict(zip(marks.tolist(), np.split(self.notes[order], firsts[1:]), strict=False))

    def within(self, other: "Ledger") -> bool:
        """Whether the other has each of these lots, note for note."""
        lots = other.lots()
        pairs = ((notes, lots.get(mark, notes[:0])) for mark, notes in self.lots().items())
        return all(np.array_equal(np.sort(own), np.sort(theirs)) for own, theirs in pairs)

    def __add__(self, other: "Ledger") -> "Ledger":
        columns = {name: np.concatenate([self.columns[name], other.columns[name]]) for name in _COLUMNS}
        return Ledger(self.stages + other.stages, columns)

    def without_notes(self, notes: Array) -> "Ledger":
        # Of identical notes the latest goes, so forgetting a stage undoes it.
        return self._keeping(~among(self.notes[::-1], notes)[::-1])

    def without_disease(self, disease: str) -> "Ledger":
        return self._keeping(self.columns["diseases"] != np.uint64(digest(disease)))

    def _keeping(self, kept: Array) -> "Ledger":
        columns = {name: self.columns[name][kept] for name in _COLUMNS}
        stages = []
        for stage in self.stages:
            rows = np.isin(columns["lots"], np.array([mark for mark, _ in stage.lots], np.uint64))
            counts, marks = Counter(columns["diseases"][rows].tolist()), set(columns["lots"][rows].tolist())
            if notes := {name: counts[digest(name)] for name in stage.notes if digest(name) in counts}:
                stages.append(
                    replace(stage, notes=notes, lots=[lot for lot in stage.lots if lot[0] in marks])
                )
        return Ledger(stages, columns)

    def exported(self) -> "Ledger":
        return Ledger([replace(stage, lots=[]) for stage in self.stages], {})

    def state(self) -> State:
        return State({"stages": [asdict(stage) for stage in self.stages]}, self.columns)

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls([Stage(**stage) for stage in state.facts["stages"]], state.tensors)
