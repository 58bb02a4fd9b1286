"""MIMIC-III and MIMIC-IV: each discharge summary with its admission's diagnoses."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from nosos.notes.cells import identifier
from nosos.notes.labels import coded_label
from nosos.notes.options import ReadOptions
from nosos.notes.records.export import Diagnoses, Export, JoinedNotes, Schema, Tables, file_names, select
from nosos.notes.records.patients import Patient
from nosos.runtime.errors import NososError

_PATIENTS = Schema("patient", ("subject_id", "gender"))


@dataclass(frozen=True)
class Release:
    name: str
    notes: Schema
    code: str  # the column of the diagnosis codes


RELEASES = (
    Release(
        "MIMIC-III",
        Schema("note", ("subject_id", "hadm_id", "category", "description", "iserror", "text")),
        code="icd9_code",
    ),
    Release(
        "MIMIC-IV", Schema("note|discharge", ("note_id", "subject_id", "hadm_id", "text")), code="icd_code"
    ),
)


class Mimic(JoinedNotes):
    encounter_column, patient_column, date_columns = "hadm_id", "subject_id", ("chartdate", "charttime")
    status_columns = ("category", "description", "iserror", "note_type")

    def __init__(self, release: Release, notes: Tables, export: Export, options: ReadOptions) -> None:
        schema = Schema("diagnos", ("hadm_id", "seq_num", release.code))
        diagnoses = {} if options.labelled is False else export.tables(schema)
        if options.labelled and not diagnoses:
            raise NososError(
                f"{next(iter(notes))} holds {release.name} notes, but no diagnoses_icd table was found. "
                "Name a folder that holds both."
            )
        self._labelled = options.labelled
        super().__init__(
            notes,
            _diagnoses(diagnoses, release.code, export) if diagnoses else None,
            export.tables(_PATIENTS),
        )
        self.description = f"{release.name}; text: discharge summaries in {file_names(notes)}"
        if diagnoses:
            self.description += f"; label: {file_names(diagnoses)}"

    def reason_to_leave_out(self, encounter: str, *statuses: str) -> str:
        category, part, error, kind = statuses
        if category.strip().lower() not in ("discharge summary", "") or kind not in ("DS", "AD", ""):
            return "not a discharge summary"
        if error and identifier(error) not in ("", "0"):
            return "entered in error"
        if part.strip().lower() == "addendum" or kind == "AD":
            return "an addendum, which has no admission sections"
        if self._labelled and not self.diagnoses.get(encounter, [""])[0]:
            return "no primary diagnosis for the admission"
        return ""

    def read_patients(self) -> dict[str, Patient]:
        """MIMIC-III gives a date of birth, and MIMIC-IV the age in one year."""
        patients = {}
        for id, sex, born, age, year in select(
            self.patient_tables, *_PATIENTS.columns, "dob", "anchor_age", "anchor_year"
        ):
            if (age := identifier(age)).isdecimal() and (year := identifier(year)).isdecimal():
                born = str(int(year) - int(age))
            patients[id] = Patient(sex, born)
        return patients


def _diagnoses(tables: Tables, code_column: str, export: Export) -> Diagnoses:
    dictionary = export.tables(Schema("diagnos", (code_column, "long_title")))
    titles = {
        (identifier(version) or "9", code.strip()): title
        for version, code, title in select(dictionary, "icd_version", code_column, "long_title")
    }

    @cache
    def label_of(version: str, code: str) -> str:
        version, code = identifier(version) or "9", code.strip()
        return coded_label(f"ICD{version}", code, titles.get((version, code), "")) if identifier(code) else ""

    rank_of = cache(lambda rank: int(rank) if (rank := identifier(rank)).isdecimal() else 1_000)
    primary: dict[str, str] = {}
    ranked = defaultdict(list)
    for admission, rank, version, code in select(tables, "hadm_id", "seq_num", "icd_version", code_column):
        if admission and (label := label_of(version, code)):
            if rank_of(rank) == 1:
                primary[admission] = label
            else:
                ranked[admission].append((rank_of(rank), label))
    diagnoses: Diagnoses = {admission: (label,) for admission, label in primary.items()}
    for admission, others in ranked.items():
        diagnoses[admission] = (primary.get(admission, ""), *(label for _, label in sorted(others)))
    return diagnoses
