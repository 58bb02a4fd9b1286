"""What a model says of a note."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Evidence:
    """Words that speak for a disease, or against it when `weight` is negative. `note[start:end] == text`."""

    text: str
    start: int
    end: int
    weight: float
    assertion: str | None = None  # given when the words name a finding that is not simply present
    topic: int | None = None  # given by topic models


@dataclass(slots=True)
class Diagnosis:
    label: str
    probability: float
    evidence: list[Evidence] | None = None

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"label": self.label, "probability": self.probability}
        if self.evidence is not None:
            fields["evidence"] = [
                {name: value for name, value in asdict(span).items() if value is not None}
                for span in self.evidence
            ]
        return fields


@dataclass(slots=True)
class Result:
    diagnoses: list[Diagnosis]  # the likeliest first
    reason: str | None = None  # why the model is unsure, if it is
    differential: list[str] | None = None  # given by a calibrated model

    @property
    def uncertain(self) -> bool:
        return self.reason is not None

    def to_dict(self) -> dict[str, Any]:
        """The fields of a JSON line, but for the id."""
        diagnoses = [diagnosis.to_dict() for diagnosis in self.diagnoses]
        fields: dict[str, Any] = {"diagnoses": diagnoses, "uncertain": self.uncertain}
        if self.reason is not None:
            fields["reason"] = self.reason
        if self.differential is not None:
            fields["differential"] = self.differential
        return fields
