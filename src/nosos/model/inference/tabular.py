"""Results as the columns of a spreadsheet or a data frame. A missing value is None."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeAlias

from nosos.model.inference.results import Diagnosis, Evidence, FieldEvidence, Result

Columns: TypeAlias = dict[str, list[Any]]
_NO_DIAGNOSIS = Diagnosis(None, None, unlearned=None)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Layout:
    """Which columns there are. It depends on the model and the request, and never on the notes."""

    top: int
    explain: bool
    calibrated: bool
    several: bool
    coded: bool
    per_diagnosis: bool = False  # a row for each listed diagnosis, in place of one for each record

    @property
    def header(self) -> list[str]:
        return list(self.columns([], []))

    def columns(self, ids: Sequence[str], results: Sequence[Result]) -> Columns:
        if self.per_diagnosis:
            return self._by_diagnosis(ids, results)
        columns: Columns = {"id": list(ids)}
        ranked = _each("diagnoses", results)
        for rank in range(self.top):
            diagnoses = [own[rank] if rank < len(own) else _NO_DIAGNOSIS for own in ranked]
            columns |= {f"{name}_{rank + 1}": cells for name, cells in self._of_diagnoses(diagnoses).items()}
        columns |= self._of_results(results)
        if self.several:
            columns["selected"] = [_joined(one.label for one in own if one.selected) for own in ranked]
        return columns

    def _by_diagnosis(self, ids: Sequence[str], results: Sequence[Result]) -> Columns:
        ranked = [result.diagnoses or [_NO_DIAGNOSIS] for result in results]
        rows = [row for row, own in enumerate(ranked) for _ in own]
        diagnoses = [diagnosis for own in ranked for diagnosis in own]
        return {
            "id": [ids[row] for row in rows],
            "rank": [rank if one.label else None for own in ranked for rank, one in enumerate(own, 1)],
            **({"selected": _each("selected", diagnoses)} if self.several else {}),
            **self._of_diagnoses(diagnoses),
            **{name: [cells[row] for row in rows] for name, cells in self._of_results(results).items()},
        }

    def _of_diagnoses(self, diagnoses: Sequence[Diagnosis]) -> Columns:
        columns = {"diagnosis": _each("label", diagnoses), "probability": _each("probability", diagnoses)}
        if self.coded:
            columns |= {name: _each(name, diagnoses) for name in ("code", "title", "unlearned")}
        if self.explain:
            for name, sign in ("evidence_for", 1), ("evidence_against", -1):
                columns[name] = [evidence_words(diagnosis, sign) or None for diagnosis in diagnoses]
        return columns

    def _of_results(self, results: Sequence[Result]) -> Columns:
        columns = {name: _each(name, results) for name in ("uncertain", "reason")}
        if self.calibrated:
            columns["differential"] = [_joined(result.differential or ()) for result in results]
        columns["novelty"] = _each("novelty", results)
        columns["left_out"] = [left_out_words(result) if result.left_out else None for result in results]
        if self.explain:
            columns["unexplained"] = list(map(unexplained_words, results))
        return columns


def evidence_words(diagnosis: Diagnosis, sign: int = 1) -> str:
    """The evidence for a diagnosis, or with a sign of -1 against it, as in `wheeze; fever (negated)`."""
    return _joined(_shown(piece) for piece in diagnosis.evidence or () if piece.weight * sign > 0) or ""


def left_out_words(result: Result) -> str | None:
    return _joined(span.heading for span in result.left_out)


def unexplained_words(result: Result) -> str | None:
    return _joined(finding.text for finding in result.unexplained or ())


def _shown(piece: Evidence | FieldEvidence) -> str:
    if isinstance(piece, FieldEvidence):
        return f"{piece.field} = {piece.text}"
    remark = piece.assertion or (None if piece.topic is None else f"topic {piece.topic}")
    return f"{piece.text} ({remark})" if remark else piece.text


def _each(attribute: str, values: Iterable[Any]) -> list[Any]:
    return list(map(attrgetter(attribute), values))


def _joined(words: Iterable[str]) -> str | None:
    return "; ".join(dict.fromkeys(words)) or None
