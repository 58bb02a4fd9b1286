"""Requests and responses, as the OpenAPI document gives them."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field
from starlette.responses import JSONResponse

from nosos.entities.entity import ASSERTIONS
from nosos.runtime.limits import MAX_NOTE_CHARACTERS
from nosos.runtime.structs import json_lines

MAX_BODY_BYTES = 10_000_000
MAX_NOTES = 1_000
MAX_EXPLAINED = 50_000_000  # characters times diseases: memory grows with both
_CHARACTERS_PER_NOTE = 500  # what a note costs beside its text

Assertion = Annotated[str, Field(json_schema_extra={"enum": list(ASSERTIONS)})]


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json_lines([content]).encode()


class Refusal(BaseModel):
    detail: str = Field(description="The cause and the mend. It never quotes the request.")


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Json:
    return Json({"detail": detail}, status, headers)


class Note(BaseModel):
    id: str | int | None = Field(None, description="Given back as text. By default, the note's place from 1.")
    text: str = Field(
        json_schema_extra={"maxLength": MAX_NOTE_CHARACTERS}, examples=["Wheeze at night. No fever."]
    )


class Notes(BaseModel):
    notes: list[Note] = Field(max_length=MAX_NOTES)

    @property
    def ids(self) -> list[str]:
        return [str(row if note.id is None else note.id) for row, note in enumerate(self.notes, 1)]

    @property
    def texts(self) -> list[str]:
        return [note.text for note in self.notes]

    @property
    def size(self) -> int:
        """How much work it is, in characters."""
        return sum(len(note.text) + _CHARACTERS_PER_NOTE for note in self.notes)


class Question(Notes):
    top: int = Field(3, ge=1, description="How many diseases to suggest.")
    explain: bool = Field(False, description="Add the words for and against each.")

    @property
    def size(self) -> int:
        return super().size * (1 + min(self.top, 1000) // 10 if self.explain else 1)

    @property
    def is_quick(self) -> bool:
        return (
            len(self.notes) == 1 and len(self.notes[0].text) <= 20_000 and self.top <= 20 and not self.explain
        )


class Span(BaseModel):
    """Offsets count the note's code points, not UTF-16 units or bytes."""

    text: str
    start: int
    end: int


class Evidence(Span):
    weight: float = Field(description="Negative where the words speak against the disease.")
    assertion: Assertion | None = None
    topic: int | None = None


class Diagnosis(BaseModel):
    label: str
    probability: float = Field(ge=0, le=1)
    evidence: list[Evidence] | None = None


class Diagnosed(BaseModel):
    id: str
    diagnoses: list[Diagnosis]
    uncertain: bool
    reason: str | None = Field(None, description="Why the model is unsure, if it is.")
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


class Entities(BaseModel):
    results: list[Read]


class Disease(BaseModel):
    label: str
    notes: int


class Stage(BaseModel):
    stage: int
    date: str
    notes: int
    diseases: list[str]
    new_diseases: list[str]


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


class Health(BaseModel):
    status: str
    up_to_date: bool = Field(description="False while the model file is broken or gone.")
