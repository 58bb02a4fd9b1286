"""Everything that commands print. Users' text stays text in terminals and spreadsheets."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from nosos.runtime.errors import NososError
from nosos.runtime.files import replacing
from nosos.runtime.progress import watcher
from nosos.runtime.structs import json_lines
from nosos.runtime.wording import counted as counted
from nosos.runtime.wording import listed as listed
from nosos.runtime.workbook import write_workbook

# Control codes drive a terminal, and direction marks reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[-+]?[\d,.]+%?( to .*)?")
_NOT_WRITTEN = (".xls", ".ods", ".parquet", ".tsv", ".gz", ".html", ".pdf", ".docx")
STANDARD_OUTPUT = Path("-")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def say(message: str) -> None:
    """One line on standard error."""
    print(printable(message), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def write_json_lines(stream: TextIO, values: Iterable[Any]) -> None:
    values = iter(values)
    while some := list(islice(values, 200)):
        stream.write(json_lines(some))


def write_csv(stream: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    rows, writer = iter(rows), csv.writer(stream)
    while some := list(islice(rows, 500)):
        cells = set(chain.from_iterable(some))
        if formulas := {cell for cell in cells if isinstance(cell, str) and _FORMULA.match(cell)}:
            some = [[f"'{cell}" if cell in formulas else cell for cell in row] for row in some]
        writer.writerows(some)


def write_table(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns that line up in Chinese too. Numbers go to the right, and nothing is cut short."""
    from rich.cells import cell_len

    columns = []
    for name, *values in zip(header, *rows, strict=True):
        cells = [printable(str(value)) for value in values]
        numeric = all(_NUMBER.fullmatch(cell) for cell in cells if cell)
        cells.insert(0, printable(name))
        width = max(map(cell_len, cells))
        cells.insert(1, "-" * width)
        gaps = (" " * (width - cell_len(cell)) for cell in cells)
        columns.append([gap + cell if numeric else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    stream.writelines("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_table(sys.stdout, header, rows)


def chosen_format(given: str | None, output: Path | None) -> str:
    if output and output.suffix.lower() == ".xlsx":
        if given == "jsonl":
            raise NososError("A workbook cannot hold JSON lines. Leave out --format, or name a .jsonl file.")
        return "xlsx"
    if given:
        return given
    if output and output != STANDARD_OUTPUT:
        if output.suffix.lower() in _NOT_WRITTEN:
            raise NososError(
                f"Results cannot be written as {output.suffix}. Name a .csv, .xlsx or .jsonl file."
            )
        return {".csv": "csv", ".txt": "table"}.get(output.suffix.lower(), "jsonl")
    return "table" if sys.stdout.isatty() else "jsonl"


def refuse_to_overwrite(output: Path | None, *inputs: Path | str | None) -> None:
    """A result never replaces a model or the notes that it came from."""
    from nosos.runtime.store import is_model

    if output is None or not output.is_file():
        return
    given = [Path(file) for file in inputs if file and Path(file).exists()]
    places = output, *output.resolve().parents
    if is_model(output) or any(place.samefile(file) for file in given for place in places):
        raise NososError(f"{output} is a model or an input, and would be lost. Give the output another name.")


def check_report(report: Path | None, *inputs: Path | str | None) -> None:
    """A page replaces only another page."""
    refuse_to_overwrite(report, *inputs)
    if report and report.exists() and report.suffix.lower() not in (".html", ".htm"):
        raise NososError(
            f"{report} is no report, and would be lost. Give --report a name that ends in .html."
        )


@contextmanager
def results_stream(output: Path | None, format: str, *inputs: Path | str | None) -> Iterator[TextIO]:
    """Standard output, or a file that appears only when it is complete."""
    if output is None or output == STANDARD_OUTPUT:
        if format != "table" and sys.stdout.isatty():
            watcher.set(None)  # lines that scroll by are their own progress bar
        yield sys.stdout
        return
    if format == "xlsx":
        raise NososError("These results cannot be written as .xlsx. Name a .csv or a .jsonl file.")
    refuse_to_overwrite(output, *inputs)
    # Excel reads UTF-8 only after a byte-order mark.
    encoding = "utf-8-sig" if format == "csv" else "utf-8"
    with (
        replacing(output) as draft,
        draft.open("w", encoding=encoding, errors="replace", newline="") as stream,
    ):
        yield stream


def write_spreadsheet(
    output: Path | None, header: Sequence[str], rows: Iterable[Sequence[object]], *inputs: Path | str | None
) -> None:
    """An Excel workbook if the file's name says so, and otherwise CSV."""
    if output and output.suffix.lower() == ".xlsx":
        refuse_to_overwrite(output, *inputs)
        write_workbook(output, header, rows)
    else:
        with results_stream(output, "csv", *inputs) as stream:
            write_csv(stream, chain([header], rows))
