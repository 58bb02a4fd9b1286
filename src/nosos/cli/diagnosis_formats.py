"""Diagnoses as JSON lines, as a spreadsheet, or for a person at a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import TextIO

import msgspec

from nosos.cli.output import printable, results_stream, write_spreadsheet, write_table
from nosos.model.diagnosing import Diagnosed
from nosos.model.inference.results import Diagnosis, Evidence, Result
from nosos.model.inference.tabular import Layout, evidence_words, left_out_words, unexplained_words
from nosos.runtime.structs import Struct, json_lines

_CONTEXT = 60  # characters of a long note that are shown on each side of its evidence
# A result with its id in front. This is encoded several times as fast as a dict.
_Line = msgspec.defstruct(
    "_Line",
    ["id", *((field.name, field.type, field.default) for field in msgspec.structs.fields(Result))],
    bases=(Struct,),
)


def write_answers(
    output: Path | None, format: str, parts: Iterable[Diagnosed], layout: Layout, inputs: Sequence[str]
) -> None:
    if format in ("csv", "xlsx"):
        rows = (row for part in parts for row in _spreadsheet_rows(part, layout, format == "csv"))
        write_spreadsheet(output, layout.header, rows, *inputs)
        return
    with results_stream(output, format, *inputs) as stream:
        if format == "jsonl":
            stream.writelines(map(_json_lines, parts))
            return
        answers = [  # all of them first, so that the progress bar is gone
            answer
            for part in parts
            for answer in zip(_ids(part), part.records.texts, part.results, strict=True)
        ]
        if layout.explain:
            for answer in answers:
                _write_explained(stream, *answer)
        else:
            lines = (row for id, _, result in answers for row in _table_rows(id, result))
            write_table(stream, ["id", "diagnosis", "probability", "novelty", "remarks"], lines)


def _ids(part: Diagnosed) -> list[str]:
    return part.records.ids or []


def _json_lines(part: Diagnosed) -> str:
    fields = (map(attrgetter(name), part.results) for name in Result.__struct_fields__)
    return json_lines(list(map(_Line, _ids(part), *fields)))


def _spreadsheet_rows(part: Diagnosed, layout: Layout, as_text: bool) -> Iterator[Sequence[object]]:
    columns = layout.columns(_ids(part), part.results)
    for name, cells in columns.items():
        if as_text and bool in set(map(type, cells)):
            columns[name] = list(map({True: "true", False: "false"}.get, cells))
    return zip(*columns.values(), strict=True)


def _table_rows(id: str, result: Result) -> Iterator[list[str]]:
    """An unsure answer has a first row that says so, before any disease is named."""
    rows = [[_named(one), _percent(one), "", _marks(one)] for one in result.diagnoses]
    if result.uncertain or not rows:
        rows.insert(0, ["(uncertain)" if rows else "(none)", "", "", result.reason or ""])
    rows[0][2] = "" if result.novelty is None else f"{result.novelty:.2f}"
    rows[0][3] = " ".join(filter(None, [rows[0][3], *_remarks(result)]))
    return ([id if place == 0 else "", *row] for place, row in enumerate(rows))


def _write_explained(stream: TextIO, id: str, note: str, result: Result) -> None:
    first = result.diagnoses[0].evidence or [] if result.diagnoses else []
    spans = [piece for piece in first if isinstance(piece, Evidence)]
    print(f"Note {printable(id)}: {_highlighted(note, spans, stream.isatty())}", file=stream)
    lines = [f"Uncertain. {result.reason}"] if result.uncertain else []
    for rank, diagnosis in enumerate(result.diagnoses, 1):
        lines.append(f"{rank}. {_named(diagnosis)}  {_percent(diagnosis)}  {_marks(diagnosis)}".rstrip())
        for side, sign in (("for:    ", 1), ("against:", -1)):
            if words := evidence_words(diagnosis, sign):
                lines.append(f"   {side} {words}")
    lines += _remarks(result)
    print(*(printable(f"  {line}") + "\n" for line in lines), sep="", file=stream)


def _highlighted(note: str, spans: list[Evidence], colour: bool) -> str:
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


def _named(diagnosis: Diagnosis) -> str:
    """The label, between its code and its title unless it holds them already."""
    label = diagnosis.label.replace(".", "").casefold()
    code, title = (
        "" if not part or part.replace(".", "").casefold() in label else part
        for part in (diagnosis.code, diagnosis.title)
    )
    return f"{code} {diagnosis.label} {title}".strip()


def _percent(diagnosis: Diagnosis) -> str:
    return f"{min(diagnosis.probability, 0.999):.1%}"


def _marks(diagnosis: Diagnosis) -> str:
    return " ".join(["Selected."] * bool(diagnosis.selected) + ["No learned note."] * diagnosis.unlearned)


def _remarks(result: Result) -> Iterator[str]:
    if findings := unexplained_words(result):
        yield f"Not explained: {findings}."
    if result.differential:
        yield f"Differential: {'; '.join(result.differential)}."
    if headings := left_out_words(result):
        yield f"Not read: {headings}."
