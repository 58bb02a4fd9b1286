"""Annotated notes from BIO, brat and JSON Lines files."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, NamedTuple

from nosos.entities.entity import Span
from nosos.entities.tagger.tags import OUTSIDE, flatten, spans_of
from nosos.notes.file import File
from nosos.runtime.errors import NososError

_BIO_LINE = re.compile(r"(?P<word>[^ \t]*)(?:[ \t].*)?[ \t](?:O|(?P<mark>[BIESMLU])[-_](?P<type>\S+))[ \t]*")
_BRAT_SPAN = re.compile(r"T\S*\t(?P<type>\S+) (?P<places>\d+ \d+(?:;\d+ \d+)*)\t(?P<text>.*)")


class Annotated(NamedTuple):
    """A note and its spans. A span that lies inside another is a part of it, listed under it or not."""

    text: str
    spans: list[Span]


def read_annotations(path: str | Path, encoding: str | None = None) -> list[Annotated]:
    """The notes of a BIO file, a JSON Lines file, or a brat file or folder."""
    path = Path(path)
    if path.is_dir() or path.suffix == ".ann":
        files = sorted(path.rglob("[!.]*.ann")) if path.is_dir() else [path]
        notes = [_brat(file, encoding) for file in files]
    else:
        lines = re.split("\r\n?|\n", text := _text(path, encoding))
        notes = list((_json_lines if re.match(r'\s*\[?\s*\{\s*"', text) else _bio)(lines, path))
    if not any(note.spans for note in notes):
        raise NososError(f"{path} holds no spans. Give a BIO file, a JSON Lines file or a brat folder.")
    return notes


def _text(path: Path, encoding: str | None) -> str:
    with File(path, encoding).text() as stream:
        return stream.read()


def _bio(lines: list[str], path: Path) -> Iterator[Annotated]:
    """A word first on each line and its tag last. Blank lines separate notes."""
    rows = []
    for number, line in enumerate(lines, 1):
        blank = not line.strip() or line.startswith("-DOCSTART-")
        rows.append(None if blank else _BIO_LINE.fullmatch(line))
        if not (blank or rows[-1]):
            raise NososError(
                f"Line {number} of {path} is not a word and a tag such as B-symptom or O. "
                "Give a BIO file, a JSON Lines file or a brat folder."
            )
    lengths = [len(row["word"]) for row in rows if row]
    gap = "" if sum(length > 1 for length in lengths) < 0.05 * len(lengths) else " "  # a character a line
    for _, group in groupby(rows, bool):
        if note := [row for row in group if row]:
            words = [row["word"] or " " for row in note]
            starts = [0, *accumulate(len(word + gap) for word in words)]
            spans = spans_of(list(_plain_marks(note)))
            yield Annotated(
                gap.join(words), [Span(starts[s], starts[e] - len(gap), t) for s, e, t, _ in spans]
            )


def _plain_marks(rows: list[re.Match[str]]) -> Iterator[str]:
    """BIOES, BMES and BILOU say nothing that B and I do not."""
    for row in rows:
        yield f"{'B' if row['mark'] in 'BSU' else 'I'}-{row['type']}" if row["mark"] else OUTSIDE


def _brat(path: Path, encoding: str | None) -> Annotated:
    """Each fragment of a broken span is a span. Events, relations and attributes are passed over."""
    written = _text(path.with_suffix(".txt"), encoding)
    spans, quotes = [], []
    for number, line in enumerate(_text(path, encoding).split("\n"), 1):
        if found := _BRAT_SPAN.match(line):
            places = [tuple(map(int, place.split())) for place in found["places"].split(";")]
            spans += [Span(start, end, found["type"]) for start, end in places]
            quotes.append((places, found["text"].split()))
        elif re.match(r"T\d", line):
            raise NososError(f"Line {number} of {path} is not a brat span. Export the file again.")
    # Some tools count a Windows line break as one character.
    for text in (written, written.replace("\r\n", "\n")):
        if all(
            " ".join(text[start:end] for start, end in places).split() == quote for places, quote in quotes
        ):
            return Annotated(text, spans)
    raise NososError(f"The offsets in {path} do not fit its .txt file. Give the text as it was annotated.")


def _json_lines(lines: list[str], path: Path) -> Iterator[Annotated]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            spans = row[next(key for key in ("spans", "entities", "label", "labels") if key in row)]
            if not isinstance(text := row["text"], str):
                raise TypeError
            note = Annotated(text, flatten(_span(span, text) for span in spans))
        except (AttributeError, LookupError, RecursionError, StopIteration, TypeError, ValueError):
            raise NososError(
                f"Line {number} of {path} is not a note with spans that fit it. Write each line as "
                '{"text": "chest pain", "spans": [{"start": 0, "end": 10, "type": "symptom"}]}.'
            ) from None
        yield note


def _span(given: Any, text: str) -> Span:
    if isinstance(given, list):
        given = dict(zip(("start", "end", "type"), given, strict=True))
    start, end, name = given["start"], given["end"], given.get("type") or given["label"]
    fits = 0 <= start < end <= len(text) and given.get("text", text[start:end]) == text[start:end]
    if not (fits and name.strip()):
        raise ValueError
    return Span(start, end, name, tuple(_span(part, text) for part in given.get("parts", ())))
