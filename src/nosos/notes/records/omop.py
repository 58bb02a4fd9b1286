"""The OMOP common data model: each NOTE with the conditions of its visit."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from nosos.notes.cells import identifier
from nosos.notes.labels import coded_label
from nosos.notes.options import ReadOptions
from nosos.notes.records.export import Diagnoses, Export, JoinedNotes, Schema, Tables, file_names, select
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
    encounter_column, patient_column = "visit_occurrence_id", "person_id"
    date_columns = ("note_date", "note_datetime")

    def __init__(self, notes: Tables, export: Export, options: ReadOptions) -> None:
        conditions = {} if options.labelled is False else export.tables(_CONDITIONS)
        if options.labelled and not conditions:
            raise NososError(
                f"{next(iter(notes))} holds OMOP notes, but no CONDITION_OCCURRENCE table was found. "
                "Name a folder that holds both."
            )
        self._labelled = options.labelled
        super().__init__(
            notes, _diagnoses(conditions, export) if conditions else None, export.tables(_PERSONS)
        )
        self.description = f"OMOP; text: {file_names(notes)}"
        if conditions:
            self.description += f"; label: the visit's conditions in {file_names(conditions)}"

    def reason_to_leave_out(self, encounter: str, *statuses: str) -> str:
        if not self._labelled or encounter in self.diagnoses:
            return ""
        return "no condition for the visit" if encounter else "not tied to a visit"

    def read_patients(self) -> dict[str, Patient]:
        rows = select(self.patient_tables, *_PERSONS.columns, "month_of_birth", "day_of_birth")
        return {id: Patient(_SEXES.get(sex, ""), "-".join(map(identifier, born))) for id, sex, *born in rows}


def _diagnoses(tables: Tables, export: Export) -> Diagnoses:
    names = ("source_value", "status_concept_id", "type_concept_id", "start_date")
    rows = select(tables, *_CONDITIONS.columns, *(f"condition_{name}" for name in names))
    condition_of = lru_cache(1 << 16)(_condition)  # many visits share each
    visits = defaultdict(list)
    for concept, visit, source_value, status, kind, date in rows:
        if visit not in ("", "0") and (condition := condition_of(concept, source_value, status, kind, date)):
            visits[visit].append(condition)
    titles = _titles({condition.concept for own in visits.values() for condition in own}, export)
    labels = {concept: coded_label("OMOP", concept, title) for concept, title in titles.items() if concept}
    return {
        visit: tuple([labels.get(one.concept, one.source_value) for one in _in_order(own)])
        for visit, own in visits.items()
    }


def _condition(concept: str, source_value: str, status: str, kind: str, date: str) -> _Condition | None:
    concept = "" if concept == "0" else concept  # 0 stands for a code that was not mapped
    rank = min(_RANKS.get(status, _UNMARKED), _RANKS.get(kind, _UNMARKED))
    if rank == _UNMARKED and (status in _SECONDARY or kind in _SECONDARY):
        rank += 1
    return (
        _Condition(rank, date, concept, source_value.strip()) if concept or identifier(source_value) else None
    )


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
