"""Diagnose sources of any size, here or on a cluster."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nosos.model.inference.results import Result
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records
from nosos.notes.given import Batches


class Diagnosed(NamedTuple):
    """Some records with their results, and what was left out on the way."""

    records: Records
    results: list[Result]
    sections_left_out: int
    left_out: Mapping[str, int]


def diagnose_sources(
    snapshot: Snapshot, sources: Sequence[Batches], top: int, explain: bool, scheduler: str | None = None
) -> Iterator[Diagnosed]:
    if scheduler:
        from nosos.runtime.cluster import connected, in_order

        with connected(scheduler) as client:
            for parts in in_order(client, _diagnose_whole, sources, snapshot, top, explain):
                yield from parts
        return
    predictor = snapshot.predictor()
    for source in sources:
        for part in predictor.assess(source):
            yield Diagnosed(part.records, predictor.results(part, top, explain), part.sections_left_out, {})
        yield Diagnosed(Records([]), [], 0, source.left_out)


def _diagnose_whole(source: Batches, snapshot: Snapshot, top: int, explain: bool) -> list[Diagnosed]:
    return list(diagnose_sources(snapshot, [source], top, explain))
