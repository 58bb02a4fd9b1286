"""The parts of FHIR R4 resources that are read, as types that msgspec parses JSON straight into."""

import base64
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

NOT_BASE64 = b"\0not base64"  # stands for an attachment's data when that is damaged


class Element(msgspec.Struct, frozen=True, rename="camel", gc=False):
    pass


class Coding(Element, frozen=True):
    system: str = ""
    code: str = ""
    display: str = ""


class CodeableConcept(Element, frozen=True):
    coding: tuple[Coding, ...] = ()
    text: str = ""


class Identifier(Element, frozen=True):
    system: str = ""
    value: str = ""


class Reference(Element, frozen=True):
    reference: str = ""
    identifier: Identifier = Identifier()
    display: str = ""


class Period(Element, frozen=True):
    start: str = ""


class Attachment(Element, frozen=True):
    content_type: str = ""
    data: bytes = b""
    url: str = ""
    creation: str = ""


class Binary(Attachment, frozen=True):
    id: str = ""


class Identified(Element, frozen=True):
    id: str = ""
    identifier: tuple[Identifier, ...] = ()


class Patient(Identified, frozen=True):
    gender: str = ""
    birth_date: str = ""


class Condition(Identified, frozen=True):
    code: CodeableConcept = CodeableConcept()
    category: tuple[CodeableConcept, ...] = ()
    verification_status: CodeableConcept = CodeableConcept()
    subject: Reference = Reference()
    encounter: Reference = Reference()
    recorded_date: str = ""
    onset_date_time: str = ""


class ContainedResource(Condition, frozen=True):
    resource_type: str = ""


class Diagnosis(Element, frozen=True):
    condition: Reference = Reference()
    use: CodeableConcept = CodeableConcept()
    rank: int = -1


class Encounter(Identified, frozen=True):
    contained: tuple[ContainedResource, ...] = ()
    diagnosis: tuple[Diagnosis, ...] = ()
    reason_code: tuple[CodeableConcept, ...] = ()
    reason_reference: tuple[Reference, ...] = ()
    period: Period = Period()
    service_provider: Reference = Reference()


class Content(Element, frozen=True):
    attachment: Attachment = Attachment()


class Context(Element, frozen=True):
    encounter: tuple[Reference, ...] = ()
    period: Period = Period()


class Note(Element, frozen=True):
    """A DocumentReference or a DiagnosticReport."""

    id: str = ""
    status: str = ""
    subject: Reference = Reference()
    contained: tuple[Binary, ...] = ()
    # Of a DocumentReference:
    doc_status: str = ""
    content: tuple[Content, ...] = ()
    context: Context = Context()
    date: str = ""
    custodian: Reference = Reference()
    # Of a DiagnosticReport:
    presented_form: tuple[Attachment, ...] = ()
    encounter: Reference = Reference()
    effective_date_time: str = ""
    issued: str = ""


class Entry(Element, frozen=True):
    full_url: str = ""
    resource: msgspec.Raw = msgspec.Raw()


class Bundle(Element, frozen=True):
    entry: tuple[Entry, ...] = ()


class AnyResource(Element, frozen=True):
    resource_type: str = ""


E = TypeVar("E", bound=Element)
_type_info = cache(inspect.type_info)


def coerced(value: Any, kind: type[E]) -> E:
    """Parsed JSON as the type, however far it strays from R4: nulls, numbers as ids, one value for a list."""
    element: E = _coerced(value, _type_info(kind))
    return element


def _coerced(value: Any, kind: inspect.Type) -> Any:
    if isinstance(kind, inspect.VarTupleType):
        items = value if isinstance(value, list) else [value]
        return tuple(_coerced(item, kind.item_type) for item in items if item is not None)
    if isinstance(value, list):
        value = value[0] if value else None
    if isinstance(kind, inspect.StructType):
        members = value if isinstance(value, dict) else {}
        given = (field for field in kind.fields if members.get(field.encode_name) is not None)
        return kind.cls(**{field.name: _coerced(members[field.encode_name], field.type) for field in given})
    if isinstance(kind, inspect.RawType):
        return msgspec.Raw(msgspec.json.encode(value))
    text = str(value) if type(value) in (str, int, float) else ""
    if isinstance(kind, inspect.IntType):
        return int(text) if text.isdecimal() and len(text) < 7 else -1
    if isinstance(kind, inspect.BytesType):
        try:
            return base64.b64decode("".join(text.split()), validate=True)
        except ValueError:
            return NOT_BASE64
    return text
