"""Which of the notes that a record system sends with a CDS Hooks call are the current ones."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from starlette.exceptions import HTTPException

from nosos.notes.fields import canonical_fields
from nosos.notes.records.fhir_resources import Resource, documents, each, first, unbundled
from nosos.notes.records.patients import Patient

_DATES = ("date",), ("context", "period", "start"), ("content", "attachment", "creation")


@dataclass(frozen=True)
class Document:
    """A DocumentReference, readable or not."""

    resource: Resource
    address: str  # in its bundle

    @property
    def written(self) -> datetime:
        """The year 1 if it has no date."""
        try:
            written = datetime.fromisoformat(
                next(filter(None, (first(self.resource, *at) for at in _DATES)), "")
            )
        except ValueError:
            written = datetime.min
        return written.replace(tzinfo=written.tzinfo or UTC)

    @property
    def names(self) -> set[str]:
        """Every way in which another resource can refer to it."""
        identifiers = [*each(self.resource, "masterIdentifier"), *each(self.resource, "identifier")]
        return {first(self.resource, "id"), _id(self.address), *map(_identifier, identifiers)} - {""}

    @property
    def encounters(self) -> set[str]:
        return set(_targets(each(self.resource, "context", "encounter")))

    def related(self, relation: str) -> Iterator[str]:
        """The names of the documents that this one "replaces" or "appends" to."""
        links = [link for link in each(self.resource, "relatesTo") if first(link, "code") == relation]
        return _targets(each(links, "target"))


@dataclass(frozen=True)
class CurrentNotes:
    texts: list[str]  # the oldest first
    newest: datetime
    unreadable: Counter[str]  # by cause
    fields: dict[str, str]  # the patient's age when the newest was written, and sex


def current_notes(prefetched: list[Any], patient: str, encounter: str) -> CurrentNotes | None:
    """None if the patient has no note. An older note never stands in for one that cannot be read."""
    resources = list(unbundled(prefetched))
    if any(resource.get("resourceType") == "OperationOutcome" for resource, _ in resources):
        raise HTTPException(
            412, "The prefetch holds an OperationOutcome, so the current note may be missing."
        )
    found = [Document(*one) for one in resources if one[0].get("resourceType") == "DocumentReference"]
    found = [one for one in found if "entered-in-error" not in _statuses(one)]
    if not found:
        return None
    subjects = {first(one.resource, "subject", "reference") for one in found}
    if patient and any("Patient/" in subject and _id(subject) != _id(patient) for subject in subjects):
        raise HTTPException(412, "A prefetched note is of another patient than the one in the context.")
    if not (current := _current(_not_superseded(found), encounter)):
        raise HTTPException(412, "Every prefetched note is superseded. Send the one that replaces it.")
    binaries = [_entry(*one) for one in resources if one[0].get("resourceType") == "Binary"]
    bundle = {
        "resourceType": "Bundle",
        "entry": [_entry(one.resource, one.address) for one in current] + binaries,
    }
    read = list(documents([bundle], unreadable := Counter[str]()))
    if not read:
        raise HTTPException(412, f"The current note cannot be read: {'; '.join(unreadable)}.")
    newest = max(Document(resource, address).written for resource, address, _ in read)
    return CurrentNotes(
        list(dict.fromkeys(text for _, _, text in read)), newest, unreadable, _age_and_sex(resources, newest)
    )


def _age_and_sex(resources: list[tuple[Resource, str]], written: datetime) -> dict[str, str]:
    patients = [resource for resource, _ in resources if resource.get("resourceType") == "Patient"]
    patient = Patient(first(patients, "gender"), first(patients, "birthDate"))
    day = written.date() if written.year > 1 else date.today()
    return canonical_fields({"age": patient.age_on(day.isoformat()), "sex": patient.sex})


def _not_superseded(found: list[Document]) -> list[Document]:
    # A new version may keep its predecessor's identifier, and does not replace itself.
    replaced = {name: one for one in found for name in one.related("replaces")}
    return [
        one
        for one in found
        if "superseded" not in _statuses(one) and all(replaced.get(name, one) is one for name in one.names)
    ]


def _current(found: list[Document], encounter: str) -> list[Document]:
    """The encounter's notes or else the newest, with those that they are addenda to. The oldest first."""
    found = sorted(found, key=lambda one: one.written)
    own = [encounter != "" and _id(encounter) in one.encounters for one in found]
    chosen = own if any(own) else [one.written == found[-1].written for one in found]
    current: list[Document] = []
    appended_to: set[str] = set()
    for one, is_chosen in zip(reversed(found), reversed(chosen), strict=True):
        if is_chosen or one.names & appended_to:
            current.append(one)
            appended_to.update(one.related("appends"))
    return current[::-1]


def _statuses(document: Document) -> tuple[str, str]:
    return first(document.resource, "status"), first(document.resource, "docStatus")


def _targets(references: Iterable[Any]) -> Iterator[str]:
    for reference in references:
        yield _id(first(reference, "reference"))
        yield from map(_identifier, each(reference, "identifier"))


def _id(reference: str) -> str:
    return re.split("[/:]", reference.partition("/_history")[0])[-1]


def _identifier(identifier: Any) -> str:
    return (value := first(identifier, "value")) and f"{first(identifier, 'system')}|{value}"


def _entry(resource: Resource, address: str) -> Resource:
    return {"fullUrl": address, "resource": resource}
