"""What a model says of a note."""

from nosos.runtime.structs import Struct


class Evidence(Struct):
    """Words that speak for a disease, or against it when `weight` is negative. `note[start:end] == text`."""

    text: str
    start: int
    end: int
    weight: float
    assertion: str | None = None  # given when the words name a finding that is not simply present
    topic: int | None = None  # given by topic models


class FieldEvidence(Struct):
    """A field's value that speaks for a disease, or against it when `weight` is negative."""

    field: str
    text: str
    weight: float


class Finding(Struct):
    """A present finding that the first suggestion does not account for. `note[start:end] == text`."""

    text: str
    start: int
    end: int


class LeftOut(Struct):
    """A section that was not read, because it could give the answer away."""

    start: int
    end: int
    heading: str


class Diagnosis(Struct):
    label: str  # as the user's files spell it
    probability: float
    selected: bool | None = None  # given by a model of several diagnoses a record
    code: str | None = None  # given with a code table, like the title; both are "" for a label that it lacks
    title: str | None = None
    unlearned: bool = False  # no learned note has this code, so the table alone suggested it
    evidence: list[Evidence | FieldEvidence] | None = None  # the strongest first


class Result(Struct):
    diagnoses: list[Diagnosis]  # the likeliest first
    uncertain: bool
    left_out: list[LeftOut]
    reason: str | None = None  # why the model is unsure, if it is
    novelty: float | None = None  # the share of unseen notes of the learned diseases that fit better
    differential: list[str] | None = None  # given by a calibrated model
    unexplained: list[Finding] | None = None  # given with the evidence
