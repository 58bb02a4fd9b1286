"""Finding the header among the first rows of a table."""

import re
from collections.abc import Sequence

from nosos.notes.column_names import USUAL, plain
from nosos.notes.options import ReadOptions

TOP_ROWS = 30  # the header is among these


def count_known(cells: Sequence[str], options: ReadOptions) -> int:
    """How many of these cells are usual column names, or names that the user gave."""
    names = {plain(cell) for cell in cells if len(cell) < 200} - {""}
    return len(names & (USUAL | set(map(plain, options.column_names))))


def header_position(top: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """The first row with the most known names, passing over a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in top]
    tabular = 2 * sum(count > 1 for count in filled) > sum(count > 0 for count in filled)
    scores = []
    for row, above, count, below in zip(top, [0, *filled], filled, [*filled[1:], 1], strict=False):
        known = count_known(row, options)
        if known == 1 and above == count > 1:  # one of many like rows, with a value such as "Allergies"
            known = 0
        # A lone known name heads a column of its own, unless it is padded or set apart as titles are.
        is_title = count == 1 and tabular and (not known or len(row) > 1 or not below)
        scores.append((known, count > 0 and not is_title))
    return scores.index(max(scores)) if scores else 0


def tidy_header(cells: Sequence[str]) -> list[str]:
    header = [" ".join(cell.split()) for cell in cells]
    while header and not header[-1]:
        header.pop()
    return header


def is_surely_header(header: Sequence[str], below: Sequence[Sequence[str]], options: ReadOptions) -> bool:
    """Whether the row may be shown in a message. In a file with no header, it is a patient's note."""
    known = count_known(header, options)
    if any(re.fullmatch(r"[\d\W]+", cell) or len(cell) > 200 for cell in header):
        return known > 1
    if known > 1 or (known and all(len(cell.split()) < 4 and len(cell) <= 30 for cell in header)):
        return True
    recurs = any(a and a == b for row in below for a, b in zip(header, row, strict=False))
    identifiers = all(re.fullmatch(r"(?a)([A-Za-z_][\w.]{0,39})?", cell) for cell in header)
    over_numbers = any(
        all(re.search(r"\d", cell) for cell in cells) and not re.search(r"\d", name) and len(cells) > 1
        for name, *cells in zip(header, *filter(None, below), strict=False)
    )
    brief = all(len(cell.split()) < 4 and len(cell) <= (30 if cell.isascii() else 8) for cell in header)
    return (identifiers or (over_numbers and brief)) and not recurs and len(header) > 1
