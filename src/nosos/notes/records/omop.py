"""The OMOP common data model: each NOTE with the conditions of its visit."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from nosos.notes.cells import ListCell, identifier
from nosos.notes.labels import coded_label
from nosos.notes.options import ReadOptions
from nosos.notes.records.export import (
    DIAGNOSIS_COLUMNS,
    Export,
    JoinedNotes,
    NamedCells,
    Schema,
    Tables,
    file_names,
    select,
)
from nosos.notes.records.patients import Patient, date_parts
from nosos.notes.tables.delimited import Delimited
from nosos.runtime.errors import NososError

NOTES = Schema("note", ("note_id", "person_id", "note_text", "visit_occurrence_id"))
_CONDITIONS = Schema("condition", ("condition_concept_id", "visit_occurrence_id"))
_CONCEPTS = Schema("concept", ("concept_id", "concept_name"))
_PERSONS = Schema("person", ("person_id", "gender_concept_id", "year_of_birth"))
_SEXES = {"8507": "male", "8532": "female"}
# The statuses and types that mark a visit's main condition, the surest first.
_PRIMARY = (
    ("32903",),  # the status "Primary discharge diagnosis"
    ("32902",),  # the status "Primary diagnosis"
    ("44786627",),  # the type "Primary Condition", from before there were statuses
    ("38000183", "38000199"),  # the types of a primary inpatient condition
    ("38000184", "38000200", "38000215", "38000230"),  # the types of a condition in first position
    ("32901",),  # the status "Primary admission diagnosis"
)
_SECONDARY = ("32908", "44786629")  # the status "Secondary diagnosis", and the type "Secondary Condition"
_UNMARKED = len(_PRIMARY)
_RANKS = {mark: rank for rank, marks in enumerate(_PRIMARY) for mark in marks}


class _Condition(NamedTuple):
    rank: int
    date: str
    concept: str
    source_value: str


class Omop(JoinedNotes):
    own_columns = ("person_id", "visit_occurrence_id", "note_date", "note_datetime")

    def __init__(self, notes: Tables, export: Export, options: ReadOptions) -> None:
        conditions = {} if options.labelled is False else export.tables(_CONDITIONS)
        if options.labelled and not conditions:
            raise NososError(
                f"{next(iter(notes))} holds OMOP notes, but no CONDITION_OCCURRENCE table was found. "
                "Name a folder that holds both."
            )
        self._labelled, self._person_tables = options.labelled, export.tables(_PERSONS)
        self._diagnoses = _diagnoses(conditions, export) if conditions else {}
        super().__init__(
            notes, DIAGNOSIS_COLUMNS * bool(conditions) + ("age", "sex") * bool(self._person_tables)
        )
        self.description = f"OMOP; text: {file_names(notes)}"
        if conditions:
            self.description += f"; label: the visit's conditions in {file_names(conditions)}"

    def reasons_to_leave_out(self, batch: NamedCells) -> list[str]:
        return list(map(self._reason, batch["visit_occurrence_id"]))

    def joined(self, name: str, batch: NamedCells) -> list[str]:
        if name in DIAGNOSIS_COLUMNS:
            part = slice(1) if name == "diagnosis" else slice(1, None)
            return [
                ListCell.of(self._diagnoses.get(visit, [])[part]) for visit in batch["visit_occurrence_id"]
            ]
        patients = [self._patients.get(id, Patient()) for id in batch["person_id"]]
        if name == "sex":
            return [patient.sex for patient in patients]
        return list(map(Patient.age_on, patients, map(max, batch["note_date"], batch["note_datetime"])))

    def _reason(self, visit: str) -> str:
        if not self._labelled or visit in self._diagnoses:
            return ""
        return "no condition for the visit" if visit else "not tied to a visit"

    @cached_property
    def _patients(self) -> dict[str, Patient]:
        rows = select(self._person_tables, *_PERSONS.columns, "month_of_birth", "day_of_birth")
        return {id: Patient(_SEXES.get(sex, ""), "-".join(map(identifier, born))) for id, sex, *born in rows}


def _diagnoses(tables: Tables, export: Export) -> dict[str, list[str]]:
    """Each visit's labels, the main one first."""
    names = ("source_value", "status_concept_id", "type_concept_id", "start_date")
    rows = select(tables, *_CONDITIONS.columns, *(f"condition_{name}" for name in names))
    visits = defaultdict(list)
    for concept, visit, source_value, status, kind, date in rows:
        concept = "" if concept == "0" else concept  # 0 stands for a code that was not mapped
        if visit not in ("", "0") and (concept or identifier(source_value)):
            rank = min(_RANKS.get(status, _UNMARKED), _RANKS.get(kind, _UNMARKED))
            if rank == _UNMARKED and (status in _SECONDARY or kind in _SECONDARY):
                rank += 1
            visits[visit].append(_Condition(rank, date, concept, source_value.strip()))
    titles = _titles({condition.concept for own in visits.values() for condition in own}, export)
    labels = {concept: coded_label("OMOP", concept, title) for concept, title in titles.items()}
    return {
        visit: list(
            dict.fromkeys(labels[one.concept] if one.concept else one.source_value for one in _in_order(own))
        )
        for visit, own in visits.items()
    }


def _in_order(conditions: list[_Condition]) -> list[_Condition]:
    """By how surely each is marked as the main one, then by date, then as they are listed."""
    if len(conditions) == 1:
        return conditions
    best = min(condition.rank for condition in conditions)
    deciding = {identifier(condition.date) for condition in conditions if condition.rank == best}
    if len(deciding) > 1 and not all(map(date_parts, deciding - {""})):
        raise NososError("A condition_start_date does not start with its year. Export dates as 2024-03-15.")
    return sorted(conditions, key=lambda condition: (condition.rank, date_parts(condition.date) or [9999]))


def _titles(concepts: set[str], export: Export) -> dict[str, str]:
    tables = export.tables(_CONCEPTS)
    for table in tables.values():
        if isinstance(table, Delimited):
            table.read_as_vocabulary()
    titles = {id: title for id, title in select(tables, *_CONCEPTS.columns) if id in concepts}
    return dict.fromkeys(concepts, "") | titles
