"""What a model has learned, stage by stage, with a fingerprint of each record and never its text."""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, Self

import numpy as np
from xxhash import xxh3_128_hexdigest

from nosos.model.training.identity.fingerprints import IDENTIFIERS, Fingerprints, combined
from nosos.model.training.identity.pairing import ranks
from nosos.runtime.arrays import Array, State, as_tensor, from_tensor

SMALLEST_CROWD = 10  # a date, a count or a digest of fewer records would tell of single ones


@dataclass(frozen=True)
class Stage:
    date: str
    files: list[tuple[int, str]]  # each one's number in `Fingerprints.source`, and its name
    notes: int = 0
    diseases: dict[str, int] = field(default_factory=dict)  # the notes of each
    # From the stage's `version` when it was learned to its version now. Merging knows a shared stage by this.
    versions: dict[str, str] = field(default_factory=dict)
    before: dict[str, Any] | None = None  # how the model did on these notes before it learned them
    summary: dict[str, Any] | None = None  # what novelty needs to know of them

    @property
    def named_files(self) -> str:
        """For messages, as in " (march.csv)"."""
        return f" ({', '.join(name for _, name in self.files[:3])})" if self.files else ""

    def rows_in(self, records: Fingerprints) -> Array:
        return np.isin(records.source, np.array([source for source, _ in self.files], np.uint64))

    def holding(self, records: Fingerprints) -> Self:
        """The stage once these are all of its records."""
        digests, firsts, sizes = np.unique(records.labels, return_index=True, return_counts=True)
        counts = Counter(dict.fromkeys(self.diseases, 0))
        for _, digest, size in sorted(zip(firsts.tolist(), digests.tolist(), sizes.tolist(), strict=True)):
            for disease in records.diagnoses[digest]:
                counts[disease] += size
        sources, now = set(np.unique(records.source).tolist()), version(records)
        files = [file for file in self.files if file[0] in sources]
        versions = dict.fromkeys(self.versions or [now], now)
        return replace(self, files=files, notes=len(records), diseases=dict(+counts), versions=versions)


def content_digest(records: Fingerprints) -> str:
    return xxh3_128_hexdigest(
        np.sort(records.keys(*IDENTIFIERS, "labels", *["fields"] * bool(records.fields.any()))).data
    )


def version(records: Fingerprints) -> str:
    """A name for a set of records that may leave the hospital."""
    return content_digest(records) if len(records) >= SMALLEST_CROWD else secrets.token_hex(16)


class History:
    """Never changed. A saved one is read part by part, as diagnosing needs none of it."""

    def __init__(self, saved: State | None = None) -> None:
        self._saved = saved
        self.forgotten: int = saved.facts["forgotten"] if saved else 0  # records, ever
        self.salts: list[str] = saved.facts["salts"] if saved else []  # the diseases in `salted` digests

    @cached_property
    def stages(self) -> list[Stage]:
        return [Stage(**stage) for stage in from_tensor(self._saved.tensors["stages"])] if self._saved else []

    @cached_property
    def records(self) -> Fingerprints:
        """Those that the model holds. Stages that came from an export have none."""
        return self._saved_table("records")

    @cached_property
    def withdrawn(self) -> Fingerprints:
        """Records that must never be learned again, without their diagnoses and fields."""
        return self._saved_table("withdrawn")

    @property
    def notes(self) -> int:
        return sum(stage.notes for stage in self.stages)

    def counts(self) -> Counter[str]:
        counts = Counter[str]()
        for stage in self.stages:
            counts.update(stage.diseases)
        return counts

    def summaries(self) -> list[tuple[int, dict[str, Any] | None]]:
        return [(stage.notes, stage.summary) for stage in self.stages]

    def next_source(self) -> int:
        return 1 + max((source for stage in self.stages for source, _ in stage.files), default=0)

    def changed(self, **parts: Any) -> "History":
        history = History()
        for name in ("stages", "records", "withdrawn", "forgotten", "salts"):
            setattr(history, name, parts[name] if name in parts else getattr(self, name))
        return history

    def with_stage(
        self, files: Sequence[tuple[int, str]], before: dict[str, Any] | None, summary: dict[str, Any] | None
    ) -> "History":
        """With today's stage, to be filled by `holding`."""
        return self.changed(
            stages=[
                *self.stages,
                Stage(date.today().isoformat(), list(files), before=before, summary=summary),
            ]
        )

    def todays_source(self, name: str) -> int | None:
        """The file of this name that was learned today, if there is one."""
        files = (
            file for stage in self.stages if stage.date == date.today().isoformat() for file in stage.files
        )
        return next((source for source, own in files if own == name), None)

    def holding(self, records: Fingerprints, sources: Iterable[int]) -> "History":
        """With these as all of its records. Only those from `sources` differ from before."""
        touched = set(sources)
        stages = [
            stage.holding(records[stage.rows_in(records)]) if touched & dict(stage.files).keys() else stage
            for stage in self.stages
        ]
        return self.changed(stages=[stage for stage in stages if stage.notes], records=records)

    def withdrawing(self, *tables: Fingerprints) -> "History":
        """With these tables' records barred, in an order that tells nothing. A shared one stands once."""
        rows = Fingerprints.concatenate(tables)
        # Equal notes with no id are different patients' if one table has them both.
        copies = [np.where(own.identified, 0, ranks(own.keys(*IDENTIFIERS))) for own in tables]
        keys = combined(rows.keys(*IDENTIFIERS), np.concatenate(copies).astype(np.uint64))
        rows = rows[np.unique(keys, return_index=True)[1]]
        identities = {name: getattr(rows, name) for name in ("text", *IDENTIFIERS)}
        return self.changed(withdrawn=Fingerprints.filled(len(rows), identities, {0: ()}))

    def relabelled(self, names: Mapping[str, str | None]) -> "History":
        """With these diseases renamed, or retired where the new name is None."""

        def renamed(diseases: Iterable[str]) -> list[str]:
            return [new for old in diseases if (new := names.get(old, old))]

        stages = []
        for stage in self.stages:
            counts = Counter[str]()
            for old, notes in stage.diseases.items():
                counts.update(dict.fromkeys(renamed([old]), notes))
            stages.append(replace(stage, diseases=dict(counts), notes=min(stage.notes, counts.total())))
        records = self.records.with_diagnoses(
            {key: renamed(own) for key, own in self.records.diagnoses.items()}
        )
        retired = records.labels == 0
        return self.changed(stages=stages).holding(records[~retired], records.source[retired].tolist())

    def __add__(self, other: "History") -> "History":
        stages, tables, first = [], [], 1
        for history in (self, other):
            sources = sorted(source for stage in history.stages for source, _ in stage.files)
            number = {source: place for place, source in enumerate(sources, first)}
            stages += [
                replace(own, files=[(number[n], name) for n, name in own.files]) for own in history.stages
            ]
            places = np.searchsorted(np.array(sources, np.uint64), history.records.source)
            tables.append(replace(history.records, source=(first + places).astype(np.uint64)))
            first += len(sources)
        return self.changed(
            stages=stages,
            records=Fingerprints.concatenate(tables),
            forgotten=self.forgotten + other.forgotten,
            salts=list(dict.fromkeys(self.salts + other.salts)),
        )

    def within(self, other: "History") -> bool:
        """Whether the other has each of these stages, record for record."""
        versions = {pair for stage in other.stages for pair in stage.versions.items()}
        rest = [stage for stage in self.stages if not stage.versions.items() <= versions]
        contents = {other._content(stage) for stage in other.stages} if rest else set()
        return all(stage.files and self._content(stage) in contents for stage in rest)

    def without_records(self) -> "History":
        """What may leave the hospital: no fingerprint or file name, and small stages pooled with others."""
        stages: list[Stage] = []
        for stage in self.stages:
            if stages and min(stage.notes, stages[-1].notes) < SMALLEST_CROWD:
                last = stages.pop()
                diseases = dict(Counter(last.diseases) + Counter(stage.diseases))
                larger = max(last, stage, key=lambda own: own.notes)
                notes, versions = last.notes + stage.notes, last.versions | stage.versions
                stage = replace(larger, date=stage.date, notes=notes, diseases=diseases, versions=versions)
            crowd = stage.before and stage.before["notes"] >= SMALLEST_CROWD
            stages.append(replace(stage, files=[], before=stage.before if crowd else None))
        return History().changed(stages=stages)

    def state(self) -> State:
        if self._saved:
            return self._saved
        tables = State.of(records=self.records.state(), withdrawn=self.withdrawn.state())
        facts = {"forgotten": self.forgotten, "salts": self.salts if self.records.salted.any() else []}
        return State(facts | tables.facts, {**tables.tensors, "stages": as_tensor(self.stages)})

    def _content(self, stage: Stage) -> str:
        return content_digest(self.records[stage.rows_in(self.records)])

    def _saved_table(self, name: str) -> Fingerprints:
        return Fingerprints.restore(self._saved.part(name)) if self._saved else Fingerprints.concatenate([])
