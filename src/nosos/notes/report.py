"""What reading a table has to tell the user."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Report:
    """Each item comes with the number of rows that it concerns."""

    left_out: Counter[str] = field(default_factory=Counter)
    remarks: Counter[str] = field(default_factory=Counter)


class BadRow(Exception):
    """A fault in a row of a batch. The reader adds the file and the row's number in it."""

    def __init__(self, row: int, cause: str) -> None:
        self.row, self.cause = row, cause
