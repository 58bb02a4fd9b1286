"""A source's labelled records, as methods and metrics take them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from nosos.model.labels import Labels
from nosos.model.training.identity.fingerprints import IDENTIFIERS, Fingerprints, combined, labels_digest
from nosos.model.training.identity.matching import id_probes
from nosos.notes import Records
from nosos.notes.fields import numbers_in
from nosos.notes.given import Batches
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.runtime.progress import track

NO_TEXT, NO_LABEL, ALREADY_LEARNED = "no text", "no diagnosis", "already learned"
DUPLICATE = "a second copy of a record"
_LONGEST_USUAL_LABEL = 250
_LONGEST_CATEGORY, _MANY_CATEGORIES = 120, 50
_CACHED_CHARACTERS = 50_000_000  # a smaller source is read only once


class Survey(NamedTuple):
    """What a first pass over a source finds."""

    fingerprints: Fingerprints  # a row for each record
    probes: Array | None
    first_rows: Array  # for each complete row, whether it is its record's first
    joined: dict[int, tuple[str, ...]]  # the diagnoses of each record that has them in several rows
    left_out: Counter[str]
    spellings: dict[str, str]


class Dataset:
    """Yields each record that has a text and a diagnosis once, with its diseases under their keys.

    Rows of one record are joined, as when a file has a row for each diagnosis.
    """

    def __init__(
        self,
        source: Batches,
        labels: Labels,
        *,
        several: bool = True,
        fields: bool = True,
        labelled: bool = True,
    ) -> None:
        """Unless `several`, only the principal diagnosis is kept. Unless `labelled`, a record needs none."""
        self.source, self._labels = source, labels
        self._several, self._fields, self._labelled = several, fields, labelled
        self._cached: list[Records] | None = None
        self.unused: set[str] = set()  # of "diagnoses", "fields", "ids" and "sexes", those not all used

    def __iter__(self) -> Iterator[Records]:
        survey, row, record = self.survey, 0, 0
        for records in self._complete(Counter(), {}) if self._cached is None else self._cached:
            first_rows = survey.first_rows[row : (row := row + len(records))]
            records = records if first_rows.all() else records.where(first_rows.tolist())
            if survey.joined:
                own = enumerate(records.diagnoses or (), record)
                records = replace(records, diagnoses=[survey.joined.get(*pair) for pair in own])
            record += len(records)
            yield records

    def rows(self, chosen: Array) -> Iterator[Records]:
        """The records for which `chosen` is true."""
        row = 0
        for records in self if chosen.any() else ():
            yield records.where(chosen[row : (row := row + len(records))].tolist())

    def __getstate__(self) -> dict[str, Any]:
        """Workers on a cluster read the file themselves."""
        return vars(self) | {"_cached": None}

    @property
    def left_out(self) -> Counter[str]:
        """Rows, by reason."""
        return self.survey.left_out

    @property
    def spellings(self) -> dict[str, str]:
        return self.survey.spellings

    @cached_property
    def survey(self) -> Survey:
        left_out, spellings = Counter[str](), dict[str, str]()
        batches, parts, diagnoses = list[Records](), list[Fingerprints](), list[tuple[str, ...]]()
        numbers, probes, size = [], None, 0
        for records in track(self._complete(left_out, spellings), "Reading notes", size=len):
            probes = probes if parts else id_probes(records)
            parts.append(Fingerprints.of(records))
            diagnoses += records.diagnoses or ()
            if probes is not None:
                numbers.append(np.fromiter(map(hash, records.ids or ()), np.int64))
            size += sum(map(len, records.texts))
            batches = [*batches, records] if size <= _CACHED_CHARACTERS else []
        self._cached = batches or None
        rows = Fingerprints.concatenate(parts)
        if numbers and _restart(np.concatenate(numbers), rows):
            rows, probes = replace(rows, id=np.zeros_like(rows.id)), None
            self.unused.add("ids")
        records_found, first_rows, joined = self._joined(rows, diagnoses, left_out)
        return Survey(records_found, probes, first_rows, joined, left_out + self.source.left_out, spellings)

    def _joined(
        self, rows: Fingerprints, diagnoses: list[tuple[str, ...]], left_out: Counter[str]
    ) -> tuple[Fingerprints, Array, dict[int, tuple[str, ...]]]:
        named, first_rows = np.flatnonzero(rows.identified), np.ones(len(rows), bool)
        _, firsts, kinds = np.unique(rows[named].keys(*IDENTIFIERS), return_index=True, return_inverse=True)
        if not (later := firsts[kinds] != np.arange(len(named))).any():
            return rows, first_rows, {}
        first_rows[named[later]] = False
        joined: dict[int, tuple[str, ...]] = {}
        owners, places = named[firsts[kinds[later]]], np.cumsum(first_rows) - 1
        for row, owner, place in zip(
            named[later].tolist(), owners.tolist(), places[owners].tolist(), strict=True
        ):
            own = joined.get(place, diagnoses[owner])
            if (more := self._kept((*own, *diagnoses[row]))) == own:
                left_out[DUPLICATE] += 1
            else:
                joined[place] = more
        digests = np.array([labels_digest(own) for own in joined.values()], np.uint64)
        records = rows[first_rows].updated(np.array([*joined], np.intp), labels=digests)
        sets = {labels_digest(own): tuple(sorted(own)) for own in joined.values()}
        return replace(records, diagnoses=records.diagnoses | sets), first_rows, joined

    def _complete(self, left_out: Counter[str], spellings: dict[str, str]) -> Iterator[Records]:
        resolve, first = cache(self._labels.resolve), 1

        @cache
        def keys_of(labels: tuple[str, ...]) -> tuple[str, ...]:
            for key, spelling in map(resolve, labels):
                spellings.setdefault(key, spelling)
            return self._kept(key for key, _ in map(resolve, labels) if key)

        for records in self.source:
            if records.diagnoses is None and self._labelled:
                raise NososError(f"Give the notes with their labels: {self.source.name} has none.")
            _check_not_notes(self.source.name, set(records.principal) - {""}, records.texts)
            records = replace(records, diagnoses=list(map(keys_of, records.diagnoses or [()] * len(records))))
            if records.fields and not self._fields:
                self.unused.add("fields")
                records = replace(records, fields={})
            for name, values in records.fields.items():
                _check_not_personal(self.source.name, name, values)
            if not {"", "male", "female"}.issuperset(records.fields.get("sex", ())):
                self.unused.add("sexes")
            if records.ids is None:
                rows = range(first, first := first + len(records))
                records = replace(records, ids=list(map(str, rows)), numbered=True)
            records = only(records, map(str.strip, records.texts), left_out, NO_TEXT)
            yield only(records, records.diagnoses or (), left_out, NO_LABEL) if self._labelled else records

    def _kept(self, diseases: Iterable[str]) -> tuple[str, ...]:
        distinct = tuple(dict.fromkeys(diseases))
        if len(distinct) > 1 and not self._several:
            self.unused.add("diagnoses")
            return distinct[:1]
        return distinct


def _restart(ids: Array, rows: Fingerprints) -> bool:
    """Whether the ids come round again in the same order for other notes, as in joined daily exports."""
    turns = ids[np.append(True, ids[1:] != ids[:-1])].view(np.uint64)
    steps = len(np.unique(combined(turns[:-1], turns[1:])))
    return 1.5 * steps < len(turns) - 1 and 1.5 * len(np.unique(ids)) < len(np.unique(rows.id))


def only(records: Records, wanted: Iterable[object], left_out: Counter[str], reason: str) -> Records:
    """The wanted records. The others are counted under this reason."""
    if all(kept := list(map(bool, wanted))):
        return records
    left_out[reason] += kept.count(False)
    return records.where(kept)


def _check_not_notes(name: str, labels: Collection[str], texts: list[str]) -> None:
    """Labels are saved and printed as they are, so notes must never pass for them."""
    typical = np.median([*map(len, labels)] or [0])
    swapped = len(labels) > max(4, len(texts) / 2) and typical > np.median([*map(len, texts)])
    if typical > _LONGEST_USUAL_LABEL or (swapped and len(labels) > 2 * len(set(texts))):
        raise NososError(
            f"The diagnoses of {name} look like notes. Check which column is the text and which the label."
        )


def _check_not_personal(source: str, field: str, values: list[str]) -> None:
    """A field's values are saved as they are, so names and notes must never pass for categories."""
    categories = [value for value in set(values) if value and not numbers_in(value)]
    nearly_unique = len(categories) > max(_MANY_CATEGORIES, 0.8 * (len(values) - values.count("")))
    if nearly_unique or max(map(len, categories), default=0) > _LONGEST_CATEGORY:
        raise NososError(
            f"The field {field!r} of {source} looks like free text, names or record numbers. "
            "A field holds categories or measurements. Give text as a text column."
        )
