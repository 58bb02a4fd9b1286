import gzip
import io
import tracemalloc

import pytest
import xlsxwriter

from nosos.notes import read_notes
from nosos.runtime.errors import NososError


@pytest.mark.parametrize(
    ("name", "start", "filling"),
    [
        ("a.csv.gz", b"text,label\n", b"a"),
        ("a.csv.gz", b"", b"a"),
        ("a.csv.gz", b"text,label\n", b","),
        ("a.csv.gz", b"text,label\n", b'"' + b"a" * 200 + b'\n",'),
        ("a.json.gz", b'{"text": "', b"a"),
        ("a.ndjson.gz", b'{"resourceType": "Binary", "data": "', b"a"),
        ("a.txt.gz", b"", b"a"),
        ("a.parquet.gz", b"PAR1", b"a"),
    ],
    ids=range(8),
)
def test_a_small_gzip_that_holds_one_huge_value_is_refused_before_memory_is_spent(save, name, start, filling):
    megabyte = gzip.compress(filling * (1_000_000 // len(filling)))
    path = save(gzip.compress(start) + megabyte * 1_000, name)
    tracemalloc.start()
    with pytest.raises(NososError, match=r"over the limit|over 1,000,000|header"):
        read_notes(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 250_000_000


def workbook(stray, value):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["text", "cough"])
        sheet.write_column("B1", ["label", "Flu"])
        sheet.write(stray, value, book.add_format({"bold": True}))
    return stream.getvalue()


def test_a_stray_cell_in_a_far_corner_is_named(save):
    with pytest.raises(NososError, match="XFD1048576"):
        read_notes(save(workbook("XFD1048576", "x")))


def test_a_far_cell_that_is_only_formatted_does_no_harm(save):
    assert read_notes(save(workbook("XFD1048576", None))).texts == ["cough"]
