"""The OMOP common data model: each NOTE with the main CONDITION_OCCURRENCE of its visit."""

import re
from collections import Counter
from collections.abc import Iterator

from nosos.notes.columns import Wanted
from nosos.notes.labels import coded_label
from nosos.notes.records.export import Export, Schema, check_columns, file_names, key, select
from nosos.notes.source import Row
from nosos.notes.tables import Table
from nosos.notes.tables.delimited import Delimited
from nosos.runtime.errors import NososError

NOTES = Schema("note", ("note_id", "person_id", "note_text", "visit_occurrence_id"))
_CONDITIONS = Schema("condition", ("condition_concept_id", "visit_occurrence_id"))
_CONCEPTS = Schema("concept", ("concept_id", "concept_name"))
_YEAR_FIRST = re.compile(r"(\d{4})\D?(\d\d?)\D?(\d\d?)")
_PRIMARY = (
    "32903",  # the status "Primary discharge diagnosis"
    "32902",  # the status "Primary diagnosis"
    "44786627",  # the type "Primary Condition", from before there were statuses
    "32901",  # the status "Primary admission diagnosis"
)


class Omop:
    has_patients = True

    def __init__(self, notes: dict[str, Table], export: Export, wanted: Wanted) -> None:
        check_columns(notes, wanted)
        self._notes, self._wanted = notes, wanted
        conditions = {} if wanted.labelled is False else export.tables(_CONDITIONS)
        if wanted.labelled and not conditions:
            raise NososError(
                f"{next(iter(notes))} holds OMOP notes, but no CONDITION_OCCURRENCE table was found. "
                "Name a folder that holds both."
            )
        self.has_labels = bool(conditions)
        self._labels = _main_conditions(conditions, export) if conditions else {}
        self.description = f"OMOP; text: {file_names(notes)}"
        if conditions:
            self.description += f"; label: the visit's main condition in {file_names(conditions)}"

    def rows(self, left_out: Counter[str]) -> Iterator[Row]:
        rows = select(self._notes, (*NOTES.columns, *self._wanted.extra), left_out)
        for id, patient, text, visit, *extra in rows:
            label = self._labels.get(key(visit), "")
            if self._wanted.labelled and not label:
                left_out["no condition for the visit" if key(visit) else "not tied to a visit"] += 1
            else:
                yield id, text, label, key(patient), tuple(extra)


def _main_conditions(conditions: dict[str, Table], export: Export) -> dict[str, str]:
    """For each visit: the condition marked primary, or else the earliest, or else the first listed."""
    names = ("source_value", "status_concept_id", "type_concept_id", "start_date")
    rows = select(conditions, (*_CONDITIONS.columns, *(f"condition_{name}" for name in names)))
    best: dict[str, tuple[int, str, str, str]] = {}
    for concept, visit, source, status, kind, date in rows:
        concept = "" if key(concept) == "0" else key(concept)  # 0 stands for a code that was not mapped
        if (visit := key(visit)) not in ("", "0") and (concept or key(source)):
            marks = (key(status), key(kind))
            rank = next((place for place, mark in enumerate(_PRIMARY) if mark in marks), len(_PRIMARY))
            held = best.get(visit)
            if not held or rank < held[0] or (rank == held[0] and _is_earlier(key(date), held[1])):
                best[visit] = (rank, key(date), concept, source.strip())
    titles = _titles({concept for _, _, concept, _ in best.values()}, export)
    return {
        visit: coded_label("OMOP", concept, titles.get(concept, "")) if concept else source
        for visit, (_, _, concept, source) in best.items()
    }


def _is_earlier(date: str, other: str) -> bool:
    return date != other and _day(date) < _day(other)


def _day(date: str) -> list[int]:
    if not (found := _YEAR_FIRST.match(date or "9999-12-31")):
        raise NososError("A condition_start_date does not start with its year. Export dates as 2024-03-15.")
    return [int(part) for part in found.groups()]


def _titles(concepts: set[str], export: Export) -> dict[str, str]:
    tables = export.tables(_CONCEPTS)
    for table in tables.values():
        # The published vocabulary is tab-separated, and a quote in it is part of a name.
        if isinstance(table, Delimited):
            table.take_quotes_literally_between_tabs()
    return {key(id): title for id, title in select(tables, _CONCEPTS.columns) if key(id) in concepts}
