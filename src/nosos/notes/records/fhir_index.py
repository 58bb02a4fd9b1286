"""What FHIR references point to, and which diagnosis each encounter has."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import unquote

from nosos.notes.labels import coded_label
from nosos.notes.records.fhir_resources import Resource, each, first, unbundled

# Of a condition's several codes, the one whose system comes first here is its label.
_SYSTEMS = {"snomed.info/sct": "SNOMED", "icd-10": "ICD10", "icd10": "ICD10", "icd-9": "ICD9", "icd9": "ICD9"}
_UNRANKED = 1_000_000

Code = tuple[str, str]  # system and code


class _Condition(NamedTuple):
    """Sorts best first."""

    not_of_the_encounter: bool
    unconfirmed: bool
    finding: bool
    date: str
    code: Code
    patient: str


class Index:
    def __init__(self, resources: Iterable[Any]) -> None:
        self._names: dict[str, str] = {}  # every way of pointing to a resource -> Type/id
        self._titles: defaultdict[Code, Counter[str]] = defaultdict(Counter)
        self._conditions: defaultdict[str, list[_Condition]] = defaultdict(list)
        self._reasons: dict[str, set[Code]] = {}
        self._links: list[tuple[str, int, str]] = []  # encounter, rank, condition
        for number, (resource, address) in enumerate(unbundled(resources)):
            if (kind := first(resource, "resourceType")) in ("Patient", "Encounter", "Condition"):
                name = self._add_names(kind, resource, address, number)
                if kind == "Condition":
                    self._add_condition(name, resource)
                elif kind == "Encounter":
                    self._add_encounter(name, resource)
        self._diagnoses: defaultdict[str, list[tuple[int, _Condition]]] = defaultdict(list)
        for encounter, rank, condition in self._links:
            found = self._conditions.get(self._resolve(condition), [])
            self._diagnoses[self._resolve(encounter)] += [(rank, item) for item in found]
        self._labels = {
            code: coded_label(
                _system_name(code[0]), code[1], max(sorted(titles), key=lambda t: (t != "", titles[t]))
            )
            for code, titles in self._titles.items()
        }
        self.has_conditions = bool(self._labels)

    def patient(self, document: Resource) -> str:
        return self._resolve(_pointer("Patient", document.get("subject"))).removeprefix("Patient/")

    def label(self, document: Resource) -> str:
        patient = self._resolve(_pointer("Patient", document.get("subject")))
        candidates = [
            (rank, condition.code not in self._reasons.get(encounter, ()), condition)
            for reference in each(document, "context", "encounter")
            for encounter in [self._resolve(_pointer("Encounter", reference))]
            for rank, condition in self._diagnoses.get(encounter, [])
            # Bundles from separate systems may number their encounters alike.
            if not patient or self._resolve(condition.patient) in (patient, "")
        ]
        return self._labels[min(candidates)[2].code] if candidates else ""

    def _resolve(self, pointer: str) -> str:
        if pointer in self._names:
            return self._names[pointer]
        tail = re.search(r"[A-Z]\w+\?.*|[A-Z]\w+/[^/?]+(?=(/_history/[^/]+)?$)", pointer[-2000:])
        return self._names.get(tail[0], tail[0]) if tail else pointer

    def _add_names(self, kind: str, resource: Resource, address: str, number: int) -> str:
        id = first(resource, "id")
        name = f"{kind}/{id}" if id else address or f"{kind}/#{number}"
        others = [address, f"urn:uuid:{id}"] if id else []
        for identifier in each(resource, "identifier"):
            system, value = first(identifier, "system"), first(identifier, "value")
            others += [f"{kind}?identifier={system}|{value}", f"{kind}?identifier={value}"]
        self._names.update(dict.fromkeys(filter(None, others), name))
        return name

    def _add_encounter(self, name: str, encounter: Resource) -> None:
        for contained in each(encounter, "contained"):
            if first(contained, "resourceType") == "Condition":
                self._add_condition(f"{name}#{first(contained, 'id')}", contained)
        for place, diagnosis in enumerate(each(encounter, "diagnosis"), _UNRANKED):
            pointer = _pointer("Condition", next(each(diagnosis, "condition"), None))
            rank = first(diagnosis, "rank")
            pointer = name + pointer if pointer.startswith("#") else pointer
            self._links.append((name, int(rank) if re.fullmatch(r"\d{1,6}", rank) else place, pointer))
        if reasons := {_code(coding) for coding in each(encounter, "reasonCode", "coding")}:
            self._reasons[name] = reasons

    def _add_condition(self, name: str, condition: Resource) -> None:
        status = first(condition, "verificationStatus", "coding", "code")
        codings = [coding for coding in each(condition, "code", "coding") if first(coding, "code")]
        text = first(condition, "code", "text")
        if status in ("entered-in-error", "refuted") or not (codings or text):
            return
        order = [*_SYSTEMS.values(), ""]
        coding = min(codings, key=lambda item: order.index(_system_name(_code(item)[0])), default=None)
        code = _code(coding) if coding else ("", text)
        title = (first(coding, "display") or text) if coding else ""
        self._titles[code][title] += 1
        self._conditions[name].append(
            _Condition(
                "encounter-diagnosis" not in each(condition, "category", "coding", "code"),
                status not in ("confirmed", ""),
                title.endswith(("(finding)", "(situation)")),
                first(condition, "recordedDate") or first(condition, "onsetDateTime") or "9999",
                code,
                _pointer("Patient", condition.get("subject")),
            )
        )
        if encounter := _pointer("Encounter", condition.get("encounter")):
            self._links.append((encounter, 2 * _UNRANKED, name))


def _pointer(kind: str, reference: Any) -> str:
    """A reference as text. One by identifier is written as the search that would find it."""
    if not (pointer := first(reference, "reference")) and (value := first(reference, "identifier", "value")):
        return f"{kind}?identifier={first(reference, 'identifier', 'system')}|{value}"
    return unquote(pointer)


def _code(coding: Any) -> Code:
    system = first(coding, "system")
    return _system_name(system) or system, first(coding, "code").strip()


def _system_name(system: str) -> str:
    return next((name for part, name in _SYSTEMS.items() if part in system.lower() or name == system), "")
