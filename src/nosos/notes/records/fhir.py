"""FHIR R4 bundles and bulk exports: each note with its encounter's diagnosis."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from nosos.notes.columns import Wanted
from nosos.notes.file import File
from nosos.notes.json_values import json_values
from nosos.notes.records.fhir_index import Index
from nosos.notes.records.fhir_resources import documents, each, first
from nosos.notes.source import Row
from nosos.runtime.errors import NososError


def holds_fhir(file: File) -> bool:
    return '"resourceType"' in file.text_head() and bool(first(next(json_values(file), None), "resourceType"))


class Fhir:
    has_patients = True

    def __init__(self, name: str, files: list[File], wanted: Wanted) -> None:
        if wanted.named:
            raise NososError(f"{name} is FHIR, so it has no column {wanted.named[0]!r}. Leave that out.")
        self._name, self._files, self._labelled = name, files, wanted.labelled
        self._index = Index(self._resources())
        if wanted.labelled and not self._index.has_conditions:
            raise NososError(
                f"{name} holds no FHIR Condition. Name a folder with the notes and the conditions."
            )
        self.has_labels = wanted.labelled is not False and self._index.has_conditions
        self.description = f"FHIR, {len(files):,} file{'s' * (len(files) > 1)}; text: DocumentReference"
        if self.has_labels:
            self.description += "; label: the encounter's main Condition"

    def rows(self, left_out: Counter[str]) -> Iterator[Row]:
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
                yield id, text, label, patient, ()
            seen.add(mark)
        if not number and not left_out:
            raise NososError(
                f"{self._name} holds no FHIR DocumentReference. Export that type of resource too."
            )

    def _resources(self) -> Iterator[Any]:
        for file in self._files:
            yield from json_values(file)
