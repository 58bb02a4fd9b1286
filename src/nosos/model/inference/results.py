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


class Diagnosis(Struct):
    label: str
    probability: float
    evidence: list[Evidence] | None = None


class Result(Struct):
    diagnoses: list[Diagnosis]  # the likeliest first
    uncertain: bool
    reason: str | None = None  # why the model is unsure, if it is
    differential: list[str] | None = None  # given by a calibrated model
