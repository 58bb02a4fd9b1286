"""All that a FHIR export says beside its notes: patients, encounters and their diagnoses."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from sys import intern
from typing import Any, NamedTuple

from nosos.notes.labels import coded_label
from nosos.notes.records import fhir_types as types
from nosos.notes.records.fhir_attachments import Binaries
from nosos.notes.records.fhir_conditions import (
    SOCIAL_CATEGORIES,
    Code,
    code_and_title,
    code_of,
    is_social,
    system_name,
)
from nosos.notes.records.fhir_references import References
from nosos.notes.records.patients import Patient

INDEXED_TYPES = frozenset(["Patient", "Encounter", "Condition", "Binary"])
# How a condition is tied to its encounter, the surest sign of the main diagnosis first.
_AT_DISCHARGE, _LISTED, _ON_ARRIVAL, _REASON, _UNLISTED, _COMORBIDITY = range(6)
_USES = {
    **dict.fromkeys(("DD", "final"), _AT_DISCHARGE),
    **dict.fromkeys(("AD", "CC", "pre-op", "working"), _ON_ARRIVAL),
    "CM": _COMORBIDITY,
}
_UNRANKED = 1_000_000


class _Meaning(NamedTuple):
    """What the many conditions with one code, category and status share."""

    not_of_the_encounter: bool
    unconfirmed: bool
    finding: bool
    code: Code
    title: str
    social: bool


class _Condition(NamedTuple):
    meaning: _Meaning
    date: str
    patient: str


Standing = tuple[int, int]  # how a condition is tied to its encounter, and its rank among those tied so


class Index:
    def __init__(self, resources: Iterable[tuple[str, Any, str]]) -> None:
        self.binaries = Binaries()
        self.patients: dict[str, Patient] = {}
        self.starts: dict[str, str] = {}  # by encounter, as are the sites
        self.sites: dict[str, str] = {}
        self.to_patients, self.to_encounters = References("Patient"), References("Encounter")
        self._to_conditions = References("Condition")
        self._reasons: dict[str, tuple[types.CodeableConcept, ...]] = {}
        self._conditions: list[tuple[str, _Meaning, str, types.Reference, types.Reference]] = []
        self._listed: list[tuple[str, types.Reference, Standing]] = []
        add = {
            "Patient": self._add_patient,
            "Encounter": self._add_encounter,
            "Condition": self._add_condition,
            "Binary": self.binaries.add,
        }
        for kind, resource, address in resources:
            add[kind](resource, address)  # type: ignore[operator]
        self._labels = self._commonest_titles()
        self._diagnoses = self._by_encounter()
        self.has_conditions = bool(self._labels)

    def diagnoses(self, encounters: Sequence[str], patient: str) -> tuple[str, ...] | None:
        """The labels of a note's encounters, the main one first. None if they have only social findings."""
        found = [
            (standing, encounter, condition)
            for encounter in encounters
            for standing, condition in self._diagnoses.get(encounter, ())
            # Bundles from separate systems may number their encounters alike.
            if condition.patient == patient or not condition.patient or not patient
        ]
        if len(found) > 1:
            found.sort(key=lambda one: self._precedence(*one))
        if found and found[0][0] >= (_COMORBIDITY, 0):  # the main diagnosis is not in the export
            return ()
        labels = [self._labels[one.meaning.code] for _, _, one in found if not one.meaning.social]
        return tuple(labels) if labels or not found else None

    def _precedence(self, standing: Standing, encounter: str, condition: _Condition) -> tuple[Any, ...]:
        meaning = condition.meaning
        reasons = [code_of(coding) for reason in self._reasons.get(encounter, ()) for coding in reason.coding]
        doubts = (
            meaning.code not in reasons,
            meaning.not_of_the_encounter,
            meaning.unconfirmed,
            meaning.finding,
        )
        return standing, doubts, condition.date or "9999", meaning.code

    def _add_patient(self, patient: types.Patient, address: str) -> None:
        self.patients[self.to_patients.add(patient, address)] = Patient(patient.gender, patient.birth_date)

    def _add_encounter(self, encounter: types.Encounter, address: str) -> None:
        key = self.to_encounters.add(encounter, address)
        if start := encounter.period.start:
            self.starts[key] = start[:10]
        if site := encounter.service_provider.display or encounter.service_provider.reference:
            self.sites[key] = intern(site)
        if encounter.reason_code:
            self._reasons[key] = encounter.reason_code
        for resource in encounter.contained:
            if resource.resource_type == "Condition":
                self._add_condition(resource, key=f"{key}#{resource.id}")
        for place, diagnosis in enumerate(encounter.diagnosis, _UNRANKED):
            use = min(
                (_USES[coding.code] for coding in diagnosis.use.coding if coding.code in _USES),
                default=_LISTED,
            )
            self._listed.append(
                (key, diagnosis.condition, (use, place if diagnosis.rank < 0 else diagnosis.rank))
            )
        for reference in encounter.reason_reference:
            self._listed.append((key, reference, (_REASON, 0)))

    def _add_condition(self, condition: types.Condition, address: str = "", key: str = "") -> None:
        key = key or self._to_conditions.add(condition, address)
        if meaning := _meaning(condition.code, condition.category, condition.verification_status):
            date = condition.recorded_date or condition.onset_date_time
            self._conditions.append((key, meaning, date, condition.subject, condition.encounter))

    def _commonest_titles(self) -> dict[Code, str]:
        """One label for each code, however its conditions title it."""
        titles: defaultdict[Code, Counter[str]] = defaultdict(Counter)
        for meaning, count in Counter(condition[1] for condition in self._conditions).items():
            titles[meaning.code][meaning.title] += count
        return {
            code: coded_label(
                system_name(code[0]), code[1], max(sorted(own), key=lambda title: (title != "", own[title]))
            )
            for code, own in titles.items()
        }

    def _by_encounter(self) -> dict[str, list[tuple[Standing, _Condition]]]:
        listed: defaultdict[str, dict[str, Standing]] = defaultdict(dict)  # by condition, then by encounter
        for encounter, reference, standing in self._listed:
            contained = reference.reference.startswith("#")
            standings = listed[
                encounter + reference.reference if contained else self._to_conditions.key(reference)
            ]
            standings[encounter] = min(standing, standings.get(encounter, standing))
        diagnoses = defaultdict(list)
        for key, meaning, date, subject, own_encounter in self._conditions:
            condition = _Condition(meaning, date, self.to_patients.key(subject))
            standings = listed.get(key, {})
            if (encounter := self.to_encounters.key(own_encounter)) and encounter not in standings:
                diagnoses[encounter].append(((_UNLISTED, 0), condition))
            for encounter, standing in standings.items():
                diagnoses[encounter].append((standing, condition))
        self._conditions, self._listed = [], []
        return diagnoses


@lru_cache(1 << 14)
def _meaning(
    concept: types.CodeableConcept,
    categories: tuple[types.CodeableConcept, ...],
    verification: types.CodeableConcept,
) -> _Meaning | None:
    status = next((coding.code for coding in verification.coding if coding.code), "")
    if status in ("entered-in-error", "refuted") or (found := code_and_title(concept)) is None:
        return None
    code, title = found
    kinds = {coding.code for category in categories for coding in category.coding}
    return _Meaning(
        not_of_the_encounter="encounter-diagnosis" not in kinds,
        unconfirmed=status not in ("confirmed", ""),
        finding=title.endswith(("(finding)", "(situation)")),
        code=code,
        title=title,
        social=bool(kinds & SOCIAL_CATEGORIES) or is_social(code, title),
    )
