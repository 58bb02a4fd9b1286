"""FHIR R4 bundles and bulk exports: each note with its encounter's diagnoses."""

from collections import Counter
from collections.abc import Iterator, Sequence

from nosos.notes.file import File
from nosos.notes.options import ReadOptions
from nosos.notes.records.export import DIAGNOSIS_COLUMNS, diagnosis_cells
from nosos.notes.records.fhir_attachments import NOTE_TYPES, REPEATED_REPORT, UnreadableNote, note_text
from nosos.notes.records.fhir_files import FhirFile
from nosos.notes.records.fhir_index import INDEXED_TYPES, Index
from nosos.notes.records.fhir_types import Note
from nosos.notes.records.patients import Patient
from nosos.notes.tables.table import Cells, Table, in_batches
from nosos.runtime.errors import NososError

_COLUMNS = ("id", "text", "patient", "date", "site", *DIAGNOSIS_COLUMNS)


class Fhir(Table):
    has_named_columns = has_fixed_columns = True

    def __init__(self, name: str, files: list[File], options: ReadOptions) -> None:
        self._files, self._labelled = list(map(FhirFile, files)), options.labelled
        self._index = Index(resource for file in self._files for resource in file.resources(INDEXED_TYPES))
        if options.labelled and not self._index.has_conditions:
            raise NososError(
                f"{name} holds no FHIR Condition. Name a folder with the notes and the conditions."
            )
        kinds = [kind for kind in NOTE_TYPES if any(kind in file.resource_types for file in self._files)]
        self._no_notes = f"{name} holds no FHIR DocumentReference. Export that type of resource too."
        has_labels = options.labelled is not False and self._index.has_conditions
        self.header = [name for name in _COLUMNS if has_labels or name not in DIAGNOSIS_COLUMNS]
        self.header += ["age", "sex"] if self._index.patients else []
        self.description = f"FHIR, {len(files):,} file{'s' * (len(files) > 1)}; text: {' + '.join(kinds)}"
        if has_labels:
            self.description += "; label: the encounter's Conditions"

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        for cells in in_batches(self._rows(left_out), range(len(_COLUMNS))):
            named = dict(zip(_COLUMNS, cells.values(), strict=True))
            if not all(self.header[column] in named for column in columns):
                patients = [self._index.patients.get(id, Patient()) for id in named["patient"]]
                named["age"] = list(map(Patient.age_on, patients, named["date"]))
                named["sex"] = [patient.sex for patient in patients]
            yield {column: named[self.header[column]] for column in columns}

    def _rows(self, left_out: Counter[str]) -> Iterator[Sequence[str]]:
        """In the order of `_COLUMNS`."""
        index = self._index
        seen, documents = set(), set()  # exports overlap, and so do the pages of a search
        has_reports = any("DiagnosticReport" in file.resource_types for file in self._files)
        number = 0
        for number, (kind, note, address, text) in enumerate(self._notes(left_out), 1):
            id, patient = note.id or address or str(number), index.to_patients.key(note.subject)
            if (mark := hash((id, patient, text))) in seen:
                left_out["a second copy of the same resource"] += 1
                continue
            seen.add(mark)
            if has_reports and kind == "DocumentReference":
                documents.add(hash((patient, text)))
            elif has_reports and hash((patient, text)) in documents:  # US Core asks servers to send both
                left_out[REPEATED_REPORT] += 1
                continue
            encounters = list(map(index.to_encounters.key, note.context.encounter or [note.encounter]))
            labels = index.diagnoses(encounters, patient)
            if self._labelled and not labels:
                left_out[_why_no_diagnosis(labels, encounters)] += 1
                continue
            site = index.sites.get(encounters[0]) or note.custodian.display or note.custodian.reference
            yield (
                id,
                text,
                patient,
                _date(note) or index.starts.get(encounters[0], ""),
                site,
                *diagnosis_cells(labels),
            )
        if not number and not left_out:
            raise NososError(self._no_notes)

    def _notes(self, left_out: Counter[str]) -> Iterator[tuple[str, Note, str, str]]:
        """The documents and then the reports, each with its type, its address and its text."""
        for kind in NOTE_TYPES:
            for file in self._files:
                for _, note, address in file.resources([kind]) if kind in file.resource_types else ():
                    if kind == "DocumentReference" or note.presented_form:  # else a panel of results
                        try:
                            yield kind, note, address, note_text(note, address, self._index.binaries)
                        except UnreadableNote as reason:
                            left_out[str(reason)] += 1


def _date(note: Note) -> str:
    """The day of the visit if the note gives it, or else the day on which it was written."""
    created = note.content[0].attachment.creation if note.content else ""
    return (note.context.period.start or note.effective_date_time or created or note.date or note.issued)[:10]


def _why_no_diagnosis(labels: tuple[str, ...] | None, encounters: list[str]) -> str:
    if labels is None:
        return "only social findings, such as employment, which are no diagnoses"
    return "no diagnosis for the encounter" if any(encounters) else "not tied to an encounter"
