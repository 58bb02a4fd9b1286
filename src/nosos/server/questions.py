"""What clients send, as the OpenAPI document gives it, and the records that it becomes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field

from nosos.model.training.feedback import Previous
from nosos.notes import Records
from nosos.notes.dates import as_date
from nosos.notes.fields import canonical_fields
from nosos.notes.values import as_diagnoses, as_identifiers
from nosos.runtime.errors import NososError
from nosos.runtime.limits import MAX_NOTE_CHARACTERS, check_note_lengths

MAX_BODY_BYTES = 10_000_000
MAX_NOTES = 1_000
MAX_LABELS = 200  # a note
MAX_EXPLAINED = 50_000_000  # characters times diseases: memory grows with both
_CHARACTERS_PER_NOTE = 500  # what a note costs beside its text
_USUAL_FIELDS = ("age", "sex")  # a record system may send these to any model

Label = Annotated[str, Field(min_length=1, max_length=300)]


class Note(BaseModel):
    id: str | int | None = Field(None, description="Given back as text. By default, the note's place from 1.")
    text: str = Field(
        json_schema_extra={"maxLength": MAX_NOTE_CHARACTERS}, examples=["Wheeze at night. No fever."]
    )
    fields: dict[str, str | int | float | bool | None] | None = Field(
        None,
        max_length=1000,
        description="Those that the model has learned.",
        examples=[{"age": 65, "sex": "F"}],
    )


class Notes(BaseModel):
    notes: Sequence[Note] = Field(max_length=MAX_NOTES)

    @property
    def ids(self) -> list[str]:
        return [str(row if note.id is None else note.id) for row, note in enumerate(self.notes, 1)]

    @property
    def texts(self) -> list[str]:
        return [note.text for note in self.notes]

    def records(self, known: Sequence[str]) -> Records:
        """With the `known` fields. Any other is refused, since a misspelt one would be lost in silence."""
        check_note_lengths(self.texts)
        given = [canonical_fields(note.fields, known) if note.fields else {} for note in self.notes]
        if (names := set().union(*given)) - {*known, *_USUAL_FIELDS}:
            raise NososError(
                f"A field is not one that the model has learned. It has: {', '.join(known) or 'none'}."
            )
        fields = {name: [own.get(name, "") for own in given] for name in known if name in names}
        return Records(self.texts, fields=fields)

    @property
    def size(self) -> int:
        """How much work it is, in characters."""
        return sum(len(note.text) + _CHARACTERS_PER_NOTE for note in self.notes)


class Search(Notes):
    leave_out: bool = Field(
        False, description="Skip the sections that the model does not read, and list them."
    )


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


class LabelledNote(Note):
    id: str | int | None = Field(None, description="With the patient and date, it tells equal notes apart.")
    patient: str | int | None = None
    date: str | None = Field(None, max_length=40, examples=["2026-03-15"])
    labels: list[Label] = Field(min_length=1, max_length=MAX_LABELS, examples=[["Asthma"]])


class Feedback(Notes):
    notes: Sequence[LabelledNote] = Field(min_length=1, max_length=MAX_NOTES)

    def records(self, known: Sequence[str]) -> Records:
        return replace(
            super().records(known),
            diagnoses=as_diagnoses([note.labels for note in self.notes]),
            ids=as_identifiers([note.id for note in self.notes]),
            patients=as_identifiers([note.patient for note in self.notes]),
            dates=[as_date(note.date) if note.date else "" for note in self.notes],
        )


class UndoneNote(LabelledNote):
    previous: Previous | None


class Undo(Feedback):
    notes: Sequence[UndoneNote] = Field(min_length=1, max_length=MAX_NOTES)
