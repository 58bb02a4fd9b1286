"""Diagnose sources of any size, here or on a cluster."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from nosos.model.inference.results import Result
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records
from nosos.notes.cells import cell
from nosos.notes.fields import canonical_fields, field_values
from nosos.notes.frames import make_frame
from nosos.notes.given import Batches, as_sources
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

Fields: TypeAlias = Mapping[str, Any] | None  # for each field, one value, or one for each note


class Diagnosed(NamedTuple):
    """Some records with their results, and what was left out on the way."""

    records: Records
    results: list[Result]
    sections_left_out: int
    left_out: Mapping[str, int]
    remarks: Sequence[str] = ()


def sources_for(snapshot: Snapshot, notes: Any, given: Fields, **options: Any) -> list[Batches]:
    """What a caller passed, read as the model reads its notes, with its fields other than the given ones."""
    if not isinstance(given, Mapping | None):
        raise NososError('Give fields with their values, as in {"age": 65}. A table\'s are found by name.')
    known = snapshot.predictor().fields
    named = canonical_fields(dict.fromkeys(given or ()), known)
    reading = snapshot.reading | {"fields": [name for name in known if name not in named], "labelled": False}
    return as_sources(notes, None, options, **reading)


def diagnose(
    snapshot: Snapshot,
    notes: Any,
    top: int,
    explain: bool,
    fields: Fields,
    frame: bool | str,
    per_diagnosis: bool,
    **options: Any,
) -> Any:
    """`Model.diagnose`."""
    sources = sources_for(snapshot, [notes] if isinstance(notes, str) else notes, fields, **options)
    parts = list(diagnose_sources(snapshot, sources, top, explain, fields=fields))
    results = list(chain.from_iterable(part.results for part in parts))
    if not (frame or per_diagnosis):
        return results[0] if isinstance(notes, str) else results
    given = chain.from_iterable(part.records.ids or [""] * len(part.records) for part in parts)
    ids = [id or str(number) for number, id in enumerate(given, 1)]
    from_pandas = any(kind.__module__.startswith("pandas") for kind in type(notes).__mro__)
    library = frame if isinstance(frame, str) else "pandas" if from_pandas else "polars"
    table = make_frame(
        snapshot.predictor().layout(top, explain, per_diagnosis).columns(ids, results), library
    )
    if from_pandas and library == "pandas" and not per_diagnosis and len(table) == len(notes):
        table.index = getattr(notes, "index", table.index)  # so that it lines up with the caller's rows
    return table


def probabilities(snapshot: Snapshot, notes: Any, fields: Fields = None, **options: Any) -> Array:
    """`Model.probabilities`."""
    predictor = snapshot.predictor()
    batches = _with_fields(sources_for(snapshot, notes, fields, **options), fields or {}, predictor.fields)
    parts = (part.probabilities for part in predictor.assess(batches))
    return np.concatenate([np.empty((0, len(predictor.labels))), *parts])


def diagnose_sources(
    snapshot: Snapshot,
    sources: Sequence[Batches],
    top: int,
    explain: bool,
    scheduler: str | None = None,
    fields: Fields = None,
) -> Iterator[Diagnosed]:
    if scheduler:
        from nosos.runtime.cluster import connected, in_order

        with connected(scheduler) as client:
            for parts in in_order(client, _diagnose_whole, sources, snapshot, top, explain, fields):
                yield from parts
        return
    predictor = snapshot.predictor()
    for part in predictor.assess(_with_fields(sources, fields or {}, predictor.fields)):
        yield Diagnosed(part.records, predictor.results(part, top, explain), part.sections_left_out, {})
    for source in sources:
        yield Diagnosed(Records([]), [], 0, source.left_out, source.remarks)


def _diagnose_whole(
    source: Batches, snapshot: Snapshot, top: int, explain: bool, fields: Fields
) -> list[Diagnosed]:
    return list(diagnose_sources(snapshot, [source], top, explain, fields=fields))


def _with_fields(sources: Sequence[Batches], given: Mapping[str, Any], known: list[str]) -> Iterator[Records]:
    """The records with the caller's fields in place of their own. A field that is not known is refused."""
    constants: dict[str, str] = {}
    columns: dict[str, list[str]] = {}
    for spelled, value in given.items():
        is_column = isinstance(value, Iterable) and not isinstance(value, str)
        ((name, constant),) = canonical_fields({spelled: None if is_column else value}, known).items()
        if name not in known:
            own = f"Its fields are: {', '.join(known)}." if known else "It was learned from text alone."
            raise NososError(f"The model has no field {spelled[:40]!r}. {own}")
        if is_column:
            columns[name] = field_values(spelled, list(map(cell, value)))
        else:
            constants[name] = constant
    done = 0
    for batch in chain.from_iterable(sources):
        rows, done = slice(done, done + len(batch)), done + len(batch)
        if all(done <= len(column) for column in columns.values()):
            added = {name: [value] * len(batch) for name, value in constants.items()}
            added |= {name: column[rows] for name, column in columns.items()}
            yield replace(batch, fields=batch.fields | added) if added else batch
    for name, column in columns.items():
        if len(column) != done:
            raise NososError(f"Give one value of {name}, or one a note: there are {len(column)} for {done}.")
