"""The size of a workbook, measured before it is parsed: the parser fills a sheet's whole rectangle."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from string import ascii_uppercase, digits

from nosos.runtime.errors import NososError

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)
_MAX_EXPANSION = 200
_SMALL_BYTES = 100_000_000
_MAX_EMPTY_CELLS = 5_000_000  # beyond 20 for each filled one
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3}\d{1,7})"[^>/]*>(?!</)')
_FAR_CELL = re.compile(rb'r="[A-Z](?:[A-Z]|\d{6})')  # a sheet that ends by Z99999 is within the limit


def check_workbook_size(name: str, content: bytes) -> None:
    if not content.startswith(b"PK"):  # the old .xls format has too few cells to do harm
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limit = max(_SMALL_BYTES, _MAX_EXPANSION * len(content))
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise NososError(f"{name} unpacks to over the limit of {limit >> 20:,} MB. Save it as CSV.")
        for member in archive.namelist():
            is_sheet = re.search(r"worksheets/[^/]*\.xml$", member)
            if is_sheet and any(map(_FAR_CELL.search, _row_blocks(archive, member))):
                _check_sheet(name, _row_blocks(archive, member))


def _row_blocks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """A sheet's XML, cut between rows."""
    rest = b""
    with archive.open(member) as sheet:
        while block := sheet.read(1 << 20):
            block, _, rest = (rest + block).rpartition(b"row>")
            yield block


def _check_sheet(name: str, blocks: Iterable[bytes]) -> None:
    filled, last_row, columns = 0, 0, {b"A"}
    for block in blocks:
        if cells := _FILLED_CELL.findall(block):
            filled += len(cells)
            names = b" ".join(cells)
            columns.update(names.translate(None, digits.encode()).split())
            rows = set(names.translate(None, ascii_uppercase.encode()).split())
            last_row = max(last_row, *map(int, rows))
    last_column = max(columns, key=lambda letters: (len(letters), letters))
    width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(last_column)))
    if width * last_row > 20 * filled + _MAX_EMPTY_CELLS:
        raise NososError(
            f"{name} has a sheet that reaches to {last_column.decode()}{last_row} and is over the limit of "
            f"{_MAX_EMPTY_CELLS:,} empty cells. Delete the stray cells below or beside the table."
        )
