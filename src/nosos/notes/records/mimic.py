"""MIMIC-III and MIMIC-IV: each discharge summary with its admission's primary diagnosis."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from nosos.notes.columns import Wanted
from nosos.notes.labels import coded_label
from nosos.notes.records.export import Export, Schema, check_columns, file_names, key, select
from nosos.notes.source import Row
from nosos.notes.tables import Table
from nosos.runtime.errors import NososError


@dataclass(frozen=True)
class Release:
    name: str
    notes: Schema
    id: str
    code: str


RELEASES = (
    Release(
        "MIMIC-III",
        Schema("note", ("subject_id", "hadm_id", "category", "description", "iserror", "text")),
        id="row_id",
        code="icd9_code",
    ),
    Release(
        "MIMIC-IV",
        Schema("note|discharge", ("note_id", "subject_id", "hadm_id", "text")),
        id="note_id",
        code="icd_code",
    ),
)


class Mimic:
    has_patients = True

    def __init__(self, release: Release, notes: dict[str, Table], export: Export, wanted: Wanted) -> None:
        check_columns(notes, wanted)
        self._release, self._notes, self._wanted = release, notes, wanted
        schema = Schema("diagnos", ("hadm_id", "seq_num", release.code))
        diagnoses = {} if wanted.labelled is False else export.tables(schema)
        if wanted.labelled and not diagnoses:
            raise NososError(
                f"{next(iter(notes))} holds {release.name} notes, but no diagnoses_icd table was found. "
                "Name a folder that holds both."
            )
        self.has_labels = bool(diagnoses)
        self._labels = _primary_diagnoses(diagnoses, release.code, export) if diagnoses else {}
        self.description = f"{release.name}; text: discharge summaries in {file_names(notes)}"
        if diagnoses:
            self.description += f"; label: primary diagnosis in {file_names(diagnoses)}"

    def rows(self, left_out: Counter[str]) -> Iterator[Row]:
        names = (self._release.id, "text", "subject_id", "hadm_id", "category", "description", "iserror")
        rows = select(self._notes, (*names, "note_type", *self._wanted.extra), left_out)
        for number, (id, text, patient, admission, category, part, error, kind, *extra) in enumerate(rows, 1):
            label = self._labels.get(key(admission), "")
            if category.strip().lower() not in ("discharge summary", "") or kind not in ("DS", "AD", ""):
                left_out["not a discharge summary"] += 1
            elif key(error) not in ("", "0"):
                left_out["entered in error"] += 1
            elif part.strip().lower() == "addendum" or kind == "AD":
                left_out["an addendum, which has no admission sections"] += 1
            elif self._wanted.labelled and not label:
                left_out["no primary diagnosis for the admission"] += 1
            else:
                yield id or str(number), text, label, key(patient), tuple(extra)


def _primary_diagnoses(diagnoses: dict[str, Table], code_column: str, export: Export) -> dict[str, str]:
    dictionary = export.tables(Schema("diagnos", (code_column, "long_title")))
    titles = {
        (key(version) or "9", code.strip()): title
        for version, code, title in select(dictionary, ("icd_version", code_column, "long_title"))
    }
    labels = {}
    for admission, rank, version, code in select(
        diagnoses, ("hadm_id", "seq_num", "icd_version", code_column)
    ):
        if key(rank) == "1" and key(admission) and key(code):
            version, code = key(version) or "9", code.strip()
            labels[key(admission)] = coded_label(f"ICD{version}", code, titles.get((version, code), ""))
    return labels
