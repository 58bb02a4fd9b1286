"""Diagnoses as JSON lines, as a spreadsheet, or for a person at a terminal."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, TextIO, TypeAlias

from nosos.cli.output import printable, write_csv, write_json_lines, write_table

if TYPE_CHECKING:
    from nosos.model.inference.results import Diagnosis, Evidence, Result

Answer: TypeAlias = tuple[str, str, "Result"]  # the id, the note and its result
_CONTEXT = 60  # characters of a long note that are shown on each side of its evidence


def write_answers(
    stream: TextIO, format: str, answers: Iterable[Answer], top: int, explain: bool, calibrated: bool
) -> None:
    if format == "jsonl":
        write_json_lines(stream, ({"id": id, **result.to_dict()} for id, _, result in answers))
    elif format == "csv":
        fields = ["diagnosis", "probability", "evidence_for", "evidence_against"][: 4 if explain else 2]
        header = [
            "id",
            *(f"{field}_{rank + 1}" for rank in range(top) for field in fields),
            "uncertain",
            "reason",
        ]
        rows = (_csv_row(id, result, top * len(fields)) for id, _, result in answers)
        write_csv(stream, chain([header + ["differential"] * calibrated], rows))
    elif explain:
        for answer in list(answers):  # so that the progress bar is gone first
            _write_explained(stream, *answer)
    else:
        lines = (row for id, _, result in answers for row in _table_rows(id, result))
        write_table(stream, ["id", "diagnosis", "probability", "remarks"], lines)


def _csv_row(id: str, result: "Result", width: int) -> list[object]:
    cells: list[object] = []
    for diagnosis in result.diagnoses:
        cells += [diagnosis.label, diagnosis.probability]
        if diagnosis.evidence is not None:
            cells += [_words(diagnosis, 1), _words(diagnosis, -1)]
    differential = [] if result.differential is None else ["; ".join(result.differential)]
    return [
        id,
        *cells,
        *[""] * (width - len(cells)),
        str(result.uncertain).lower(),
        result.reason or "",
        *differential,
    ]


def _table_rows(id: str, result: "Result") -> Iterator[list[str]]:
    ranked = [(diagnosis.label, _percent(diagnosis)) for diagnosis in result.diagnoses] or [("(none)", "")]
    yield [id, *ranked[0], " ".join(_remarks(result))]
    yield from (["", *row, ""] for row in ranked[1:])


def _write_explained(stream: TextIO, id: str, note: str, result: "Result") -> None:
    first = result.diagnoses[0].evidence or [] if result.diagnoses else []
    spans = [span for span in first if hasattr(span, "start")]
    print(f"Note {printable(id)}: {_highlighted(note, spans, stream.isatty())}", file=stream)
    for rank, diagnosis in enumerate(result.diagnoses, 1):
        print(printable(f"  {rank}. {diagnosis.label}  {_percent(diagnosis)}"), file=stream)
        for side, sign in (("for:    ", 1), ("against:", -1)):
            if words := _words(diagnosis, sign):
                print(printable(f"     {side} {words}"), file=stream)
    print(*(printable(f"  {remark}") + "\n" for remark in _remarks(result)), sep="", file=stream)


def _highlighted(note: str, spans: list["Evidence"], colour: bool) -> str:
    """The note around the evidence for its first diagnosis: green for, red against."""
    from typer import style

    pieces, done = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        text, shade = printable(span.text), "green" if span.weight > 0 else "red"
        pieces += [_abridged(note[done : span.start]), style(text, fg=shade, bold=True) if colour else text]
        done = span.end
    return "".join(pieces) + _abridged(note[done:])


def _abridged(text: str) -> str:
    return printable(text if len(text) < 3 * _CONTEXT else f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}")


def _words(diagnosis: "Diagnosis", sign: int) -> str:
    def shown(span: "Evidence") -> str:
        remark = span.assertion or (None if span.topic is None else f"topic {span.topic}")
        return f"{span.text} ({remark})" if remark else span.text

    return "; ".join(
        dict.fromkeys(shown(span) for span in diagnosis.evidence or () if span.weight * sign > 0)
    )


def _percent(diagnosis: "Diagnosis") -> str:
    return f"{min(diagnosis.probability, 0.999):.1%}"


def _remarks(result: "Result") -> Iterator[str]:
    if result.uncertain:
        yield f"Uncertain. {result.reason}"
    if result.differential:
        yield f"Differential: {'; '.join(result.differential)}."
