"""FHIR R4 bundles and bulk exports: each note with its encounter's diagnosis."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from nosos.notes.cells import ListCell
from nosos.notes.file import File
from nosos.notes.json_values import json_values
from nosos.notes.options import ReadOptions
from nosos.notes.records.fhir_index import Index
from nosos.notes.records.fhir_resources import documents, each, first
from nosos.notes.tables.table import Cells, Table, in_batches
from nosos.runtime.errors import NososError


def holds_fhir(file: File) -> bool:
    return '"resourceType"' in file.text_head() and bool(first(next(json_values(file), None), "resourceType"))


class Fhir(Table):
    has_named_columns = has_fixed_columns = True

    def __init__(self, name: str, files: list[File], options: ReadOptions) -> None:
        self._name, self._files, self._labelled = name, files, options.labelled
        self._index = Index(self._resources())
        if options.labelled and not self._index.has_conditions:
            raise NososError(
                f"{name} holds no FHIR Condition. Name a folder with the notes and the conditions."
            )
        has_labels = options.labelled is not False and self._index.has_conditions
        self.description = f"FHIR, {len(files):,} file{'s' * (len(files) > 1)}; text: DocumentReference"
        self.header = ["id", "text", "patient"]
        if has_labels:
            self.header.append("diagnosis")
            self.description += "; label: the encounter's main Condition"

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        return in_batches(self._rows(left_out), columns)

    def _rows(self, left_out: Counter[str]) -> Iterator[Sequence[str]]:
        seen = set()  # exports overlap, and so do the pages of a search
        number = 0
        for number, (document, address, text) in enumerate(documents(self._resources(), left_out), 1):
            id = first(document, "id") or address or str(number)
            patient, label = self._index.patient(document), self._index.label(document)
            if (mark := hash((id, patient, text))) in seen:
                left_out["a second copy of the same resource"] += 1
            elif self._labelled and not label:
                tied = any(each(document, "context", "encounter"))
                left_out["no diagnosis for the encounter" if tied else "not tied to an encounter"] += 1
            else:
                yield id, text, patient, ListCell.of([label])
            seen.add(mark)
        if not number and not left_out:
            raise NososError(
                f"{self._name} holds no FHIR DocumentReference. Export that type of resource too."
            )

    def _resources(self) -> Iterator[Any]:
        for file in self._files:
            yield from json_values(file)
