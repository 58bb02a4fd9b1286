"""The server's replies, as the OpenAPI document gives them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from starlette.responses import JSONResponse

from nosos.entities.entity import ASSERTIONS
from nosos.model.training.feedback import Previous
from nosos.runtime.structs import json_lines

Assertion = Annotated[str, Field(json_schema_extra={"enum": list(ASSERTIONS)})]


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json_lines([content]).encode()


class Refusal(BaseModel):
    detail: str = Field(description="The cause and the mend. It never quotes the request.")


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Json:
    return Json({"detail": detail}, status, headers)


class Span(BaseModel):
    """Offsets count the note's code points, not UTF-16 units or bytes."""

    text: str
    start: int
    end: int


class Evidence(Span):
    weight: float = Field(description="Negative where the words speak against the disease.")
    assertion: Assertion | None = None
    topic: int | None = None


class FieldEvidence(BaseModel):
    field: str
    text: str = Field(description="The field's value.")
    weight: float


class Diagnosis(BaseModel):
    label: str
    probability: float = Field(ge=0, le=1)
    selected: bool | None = Field(None, description="With several diagnoses a record: whether it is one.")
    code: str | None = Field(None, description="Given, with the title, by a model that has a code table.")
    title: str | None = None
    unlearned: bool = Field(False, description="No learned note has this code, so the table alone gave it.")
    evidence: list[Evidence | FieldEvidence] | None = None


class LeftOut(BaseModel):
    start: int
    end: int
    heading: str


class Diagnosed(BaseModel):
    id: str
    diagnoses: list[Diagnosis]
    uncertain: bool
    reason: str | None = Field(None, description="Why the model is unsure, if it is.")
    novelty: float | None = Field(
        None, description="The share of the learned diseases' notes that fit better."
    )
    left_out: list[LeftOut] = Field([], description="Not read, as these could give the answer away.")
    unexplained: list[Span] | None = Field(
        None, description="Findings that the first disease does not explain."
    )
    differential: list[str] | None = Field(None, description="Given by a calibrated model.")


class Diagnoses(BaseModel):
    results: list[Diagnosed]


class Part(Span):
    type: str


class Entity(Part):
    assertion: Assertion
    cue: str | None
    parts: list[Part]


class Read(BaseModel):
    id: str
    entities: list[Entity]
    left_out: list[LeftOut] | None = None


class Entities(BaseModel):
    results: list[Read]


class Disease(BaseModel):
    label: str
    code: str | None = None
    title: str | None = None
    notes: int


class Stage(BaseModel):
    stage: int
    date: str
    notes: int
    diseases: list[str]
    new_diseases: list[str]
    before: dict[str, float] | None = Field(
        None, description="How it did on these notes before learning them."
    )


class Facts(BaseModel):
    method: str
    settings: dict[str, Any]
    notes: int
    diseases: list[Disease]
    stages: list[Stage]
    notes_kept: int
    patient_data: str
    exported: bool
    calibration: dict[str, float] | None
    has_topics: bool


class Service(BaseModel):
    version: str = Field(description="Changes whenever the model does.")
    fields: list[str] = Field(description="The fields that the model has learned, such as age and sex.")
    examples: list[str] = Field(description="Model-written notes of diseases that the model knows.")
    has_profiles: bool
    learns: bool = Field(description="Whether the server takes feedback.")


class Receipt(BaseModel):
    id: str
    outcome: Literal["learned", "corrected", "skipped", "withdrawn"]
    previous: Previous | None = Field(description="What an undo needs. Null for a record that was not held.")


class Learned(BaseModel):
    notes: int
    skipped: int
    corrected: int
    new_diseases: list[str]
    results: list[Receipt]


class UndoReceipt(BaseModel):
    id: str
    undone: bool = Field(description="False if there was nothing to undo, or the record has changed since.")


class Undone(BaseModel):
    results: list[UndoReceipt]


class Health(BaseModel):
    status: str
    up_to_date: bool = Field(description="False while the model file is broken or gone.")
