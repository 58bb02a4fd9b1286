"""Diagnose files of any size, here or on a cluster."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nosos.model.model import Model
from nosos.model.results import Result
from nosos.notes import Notes, Source
from nosos.notes.values import as_texts


class Part(NamedTuple):
    """The results of some rows, and what was left out on the way."""

    ids: Sequence[str]
    texts: Sequence[str]
    results: list[Result]
    sections_left_out: int
    left_out: Mapping[str, int]


def diagnose_notes(model: Model, notes: Notes, top: int, explain: bool) -> Iterator[Part]:
    answering, first = model.answering(), 0
    for assessment in answering.assess(as_texts(notes.texts)):
        ids = notes.ids[first : (first := first + len(assessment.notes))]
        results = answering.results(assessment, top, explain)
        yield Part(ids, assessment.notes, results, assessment.sections_left_out, {})


def diagnose_files(
    model: Model, sources: Sequence[Source], top: int, explain: bool, scheduler: str | None = None
) -> Iterator[Part]:
    if scheduler:
        from nosos.model.cluster import connected, in_order

        with connected(scheduler) as client:
            for parts in in_order(client, _diagnose_whole, sources, model, top, explain):
                yield from parts
        return
    for source in sources:
        for notes in source:
            yield from diagnose_notes(model, notes, top, explain)
        yield Part([], [], [], 0, source.left_out)


def _diagnose_whole(source: Source, model: Model, top: int, explain: bool) -> list[Part]:
    return list(diagnose_files(model, [source], top, explain))
