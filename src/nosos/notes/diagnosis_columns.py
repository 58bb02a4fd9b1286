"""A table's columns of diagnoses. A label is shown and exported, so a piece of a note must never be one."""

from collections import Counter
from itertools import chain

from nosos.notes.columns import Columns
from nosos.notes.diagnoses import NO_SEPARATOR, distinct, split_column, split_diagnoses
from nosos.notes.fields import is_missing
from nosos.notes.options import ReadOptions, flag
from nosos.notes.report import BadRow, Report
from nosos.notes.tables.delimited import Delimited
from nosos.notes.tables.frame import Frame
from nosos.notes.tables.table import Cells, Table

MAX_LABEL_CHARACTERS = 300  # the longest titles of ICD-10-CM have about 230


class DiagnosisColumns:
    def __init__(self, table: Table, label: int, columns: Columns, options: ReadOptions) -> None:
        self._table, self._label, self._columns, self._options = table, label, columns, options

    def read(self, cells: Cells, report: Report) -> list[tuple[str, ...]]:
        self._check_for_shift(cells)
        diagnoses = self._split(cells[self._label], report)
        if self._options.diagnoses == "principal":
            return [labels[:1] for labels in diagnoses]
        further = [cells[column] for column in self._columns.further_labels]
        filled = {text for column in further for text in set(column) if not is_missing(text)}
        if filled and self._options.diagnoses == "all":
            further = [[text if text in filled else "" for text in column] for column in further]
            rows = zip(diagnoses, *(self._split(column, report) for column in further), strict=True)
            return [distinct(chain.from_iterable(row)) for row in rows]
        if filled:
            unread = len(diagnoses) - sum(map(filled.isdisjoint, zip(*further, strict=True)))
            report.remarks[f"Further diagnoses are read only with {flag('diagnoses', 'all')}"] += unread
        return diagnoses

    def _split(self, cells: list[str], report: Report) -> list[tuple[str, ...]]:
        separator = self._options.separator
        _check_lengths(cells, None if separator == NO_SEPARATOR else separator)
        if separator is None and isinstance(self._table, Frame):
            separator = NO_SEPARATOR
            if joined := {text for text in set(cells) if type(text) is str and split_diagnoses(text)[1:]}:
                remark = "A label that looks like several was kept whole. Pass lists, or give separator="
                report.remarks[remark] += sum(text in joined for text in cells)
        return split_column(cells, separator, self._table.may_hold_lists)

    def _check_for_shift(self, cells: Cells) -> None:
        """Only in a delimited file can the end of a note slip into the next column."""
        if isinstance(self._table, Delimited) and self._label > self._columns.text[0]:
            following = None if self._columns.after_label is None else cells[self._columns.after_label]
            if (row := _shifted_row(cells[self._label], following)) is not None:
                raise BadRow(
                    row,
                    "the diagnosis reads like the end of the note. Put double quotes around a note that "
                    "holds a comma or a line break",
                )


def _check_lengths(cells: list[str], separator: str | None) -> None:
    for text in [text for text in cells if len(text) > MAX_LABEL_CHARACTERS]:
        if any(len(label) > MAX_LABEL_CHARACTERS for label in split_diagnoses(text, separator)):
            raise BadRow(
                cells.index(text),
                f"a diagnosis of over {MAX_LABEL_CHARACTERS} characters reads like a note. "
                f"Check the row, {flag('label')} and {flag('separator')}",
            )


def _shifted_row(labels: list[str], following: list[str] | None) -> int | None:
    """The first row where an unquoted comma has pushed the end of the note into the label's column.

    Such a label occurs once. Either the true label has moved to the `following` column, or the label goes on
    from a sentence: it starts with a space and a small letter, as the others do not.
    """
    spellings = Counter(labels)
    padded = [label for label in spellings if label != label.strip()]
    counts = spellings.copy()
    for label in padded:
        counts[label.strip()] += counts.pop(label)
    del counts[""]
    if following and (holding := {cell for cell in set(following) if cell.strip() in counts}):
        pairs = [(row, labels[row].strip(), cell) for row, cell in enumerate(following) if cell in holding]
        # A column of departments that are named like diseases holds labels beside common labels too.
        if 2 * len(pairs) < len(labels) and all(
            counts[own] == 1 and own != cell.strip() for _, own, cell in pairs
        ):
            return pairs[0][0]
    spaced = [label for label in padded if label.startswith(" ") and label.strip()]
    if all(counts[label.strip()] == 1 for label in spaced):
        return next((labels.index(label) for label in spaced if _reads_on(label)), None)
    return None


def _reads_on(label: str) -> bool:
    words = label.split()
    return len(words) > 7 or (len(words) > 1 and words[0].islower())
