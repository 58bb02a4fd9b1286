"""Diagnose files of any size, here or on a cluster."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from nosos.model.inference.predictor import AT_A_TIME
from nosos.model.inference.results import Result
from nosos.model.model import Model
from nosos.notes import Notes, Source
from nosos.notes.values import as_texts
from nosos.runtime.compiled import on_all_cores


class Part(NamedTuple):
    """The results of some rows, and what was left out on the way."""

    ids: Sequence[str]
    texts: Sequence[str]
    results: list[Result]
    sections_left_out: int
    left_out: Mapping[str, int]


def diagnose_notes(model: Model, batches: Iterable[Notes], top: int, explain: bool) -> Iterator[Part]:
    """The next rows are read, and the last ones written, while these are scored."""
    answering = model.answering()
    blocks = (
        (notes.ids[rows], as_texts(notes.texts[rows]))
        for notes in batches
        for rows in answering.blocks(len(notes))
    )
    for ids, part in on_all_cores(
        lambda block: (block[0], answering.assess_block(block[1])), blocks, AT_A_TIME
    ):
        yield Part(ids, part.notes, answering.results(part, top, explain), part.sections_left_out, {})


def diagnose_files(
    model: Model, sources: Sequence[Source], top: int, explain: bool, scheduler: str | None = None
) -> Iterator[Part]:
    if scheduler:
        from nosos.model.training.cluster import connected, in_order

        with connected(scheduler) as client:
            for parts in in_order(client, _diagnose_whole, sources, model, top, explain):
                yield from parts
        return
    for source in sources:
        yield from diagnose_notes(model, source, top, explain)
        yield Part([], [], [], 0, source.left_out)


def _diagnose_whole(source: Source, model: Model, top: int, explain: bool) -> list[Part]:
    return list(diagnose_files(model, [source], top, explain))
