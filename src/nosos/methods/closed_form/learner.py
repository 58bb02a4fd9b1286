"""The default method. It keeps sums, never notes, and solves them when it is first asked for an answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from nosos.entities.reader import Reader
from nosos.methods import protocol
from nosos.methods.closed_form.constants import Constants
from nosos.methods.closed_form.counts import counts_of
from nosos.methods.closed_form.encoder_features import check_encoder, fourier_features, signature
from nosos.methods.closed_form.reading import read_features
from nosos.methods.closed_form.selection import unselect_relatives
from nosos.methods.closed_form.solution import Solution
from nosos.methods.closed_form.sums import Sums, added
from nosos.methods.protocol import Clue, Counts, Prediction
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array, State
from nosos.runtime.compiled import CORES, on_all_cores
from nosos.runtime.errors import NososError

if TYPE_CHECKING:
    from nosos.codes import CodeTable

__all__ = ["ClosedForm", "ClosedFormSettings", "read_features"]

_LEAST_NAMED = 5  # notes
_LEARNED_AT_ONCE = 1_100_000  # characters, each counted once for each diagnosis of its note
_SCORED_AT_ONCE = 400_000  # characters, with one more for each disease where there is a ranker


@dataclass(frozen=True)
class ClosedFormSettings(protocol.Settings):
    encoder: str | None = None
    bf16: bool = False  # a faster encoder, but forgetting is then exact only on the same kind of processor


class ClosedForm:
    Settings: ClassVar[type[protocol.Settings]] = ClosedFormSettings
    notes_kept = 0

    def __init__(self, settings: ClosedFormSettings, reader: Reader, state: State | None = None) -> None:
        self._settings, self._reader, self._saved = settings, reader, state
        self._constants: dict[str, Any] = state.facts["constants"] if state else {}
        self._codes: CodeTable | None = None
        self._map: Any = map if settings.encoder else on_all_cores  # PyTorch takes all cores by itself

    @cached_property
    def diseases(self) -> list[str]:
        return list(self._saved.facts["diseases"]) if self._saved else []

    def gives_several(self) -> bool:
        return bool(self._saved.facts["several"] if self._saved else self._sums and self._sums.together)

    def field_names(self) -> list[str]:
        if self._saved:
            return list(self._saved.facts["field_names"])
        return sorted({name for name, _ in self._sums.values}) if self._sums else []

    @cached_property
    def _sums(self) -> Sums | None:
        if self._saved and "sums" in self._saved.facts:
            return Sums.restore(self._checked_state().part("sums"), self.diseases)
        return None

    @cached_property
    def _solution(self) -> Solution:
        if self._saved:
            return Solution.restore(self._checked_state(), self.gives_several())
        from nosos.methods.closed_form.solve import solve

        return solve(self._learned(), Constants(**self._constants), self._codes, self._reader)

    def blank(self) -> Self:
        return self._holding(None)

    def with_codes(self, table: "CodeTable | None") -> Self:
        """An export keeps the titles that it was solved with."""
        solved_with = self._saved.facts["codes"] if self._saved else _identity(self._codes)
        if solved_with == _identity(table) or (self._saved and "sums" not in self._saved.facts):
            learner = copy(self)
        else:
            learner = self._holding(self._sums)
        learner._codes = table
        return learner

    def learn(self, stage: Iterable[Records]) -> Self:
        chunks = (
            batch[rows]
            for batch in stage
            for rows in _chunks(_lengths(batch.texts) * _lengths(batch.diagnoses or []), _LEARNED_AT_ONCE)
        )
        return self.plus(self._holding(added(self._map(self._sums_of, chunks))))

    def plus(self, other: Self) -> Self:
        total = self._holding(added(sums for sums in (self._sums, other._sums) if sums))
        total._constants, total._codes = self._constants | other._constants, self._codes or other._codes
        return total

    def minus(self, other: Self) -> Self:
        return self._holding(self._learned().plus(other._sums, -1)) if other._sums else self

    def without(self, disease: str) -> Self:
        return self._holding(self._learned().without(disease))

    def renamed(self, names: Mapping[str, str]) -> Self:
        return self._holding(self._learned().renamed(names))

    def predict(self, records: Records) -> Prediction:
        solution = self._solution

        def predict_chunk(rows: slice) -> Prediction:
            texts, fields = records.texts[rows], {name: own[rows] for name, own in records.fields.items()}
            return solution.predict(read_features(texts, self._reader), self._encoded(texts), fields)

        sizes = _lengths(records.texts) + (solution.diseases if solution.ranker else 0)
        prediction: Prediction = _concatenated(
            list(self._map(predict_chunk, _chunks(sizes, _SCORED_AT_ONCE)))
        )
        if self._codes:
            unselect_relatives(prediction, self.diseases, self._codes)
        return prediction

    def explain(self, record: Records, columns: Sequence[int]) -> list[list[Clue]]:
        return self._solution.explain(read_features(record.texts, self._reader), record.fields, columns)

    def note_count(self) -> int:
        return self._learned().note_count

    def disease_counts(self) -> Counts:
        sums = self._learned()
        return counts_of(sums.together, np.arange(len(sums.notes)), len(sums.notes))._replace(
            notes=sums.notes
        )

    def feature_counts(self, features: Array) -> Counts:
        return counts_of(self._learned().features, features, len(self.diseases))

    def field_counts(self) -> tuple[list[tuple[str, str]], Counts]:
        sums = self._learned()
        named = sorted(
            ((field, sums.value_names.get(key, key)), row)
            for row, (field, key) in enumerate(sums.values)
            if key in sums.value_names or not key.startswith("#")
        )
        rows = np.array([row for _, row in named], int)
        return [value for value, _ in named], counts_of(sums.fields, rows, len(sums.notes))

    def without_rare_names(self) -> Self:
        if not self.field_names():
            return self
        learner = self._holding(self._learned().without_rare_names(_LEAST_NAMED))
        learner._solution = self._solution
        return learner

    def state(self) -> State:
        return self._saved or self._state_of(sums=self._learned().state(), **self._solution.parts())

    def export(self) -> State:
        kept = self.feature_counts(self._solution.weights.features).notes > 1
        return self._state_of(**self._solution.keeping(kept).parts())

    def _state_of(self, **parts: State) -> State:
        state = State.of(**parts)
        facts = {
            "diseases": self.diseases,
            "encoder": signature(self._settings.encoder),
            "several": self.gives_several(),
            "field_names": self.field_names(),
            "codes": self._saved.facts["codes"] if self._saved else _identity(self._codes),
            "constants": self._constants,
        }
        return State(state.facts | facts, state.tensors)

    def _learned(self) -> Sums:
        if not self._sums:
            raise NososError("This model holds no sums of notes: it is an export, or has learned nothing.")
        return self._sums

    def _holding(self, sums: Sums | None) -> Self:
        learner = type(self)(self._settings, self._reader)
        learner._constants, learner._codes = self._constants, self._codes
        if sums and sums.diseases:
            learner._sums, learner.diseases = sums, sums.diseases
        return learner

    def _sums_of(self, batch: Records) -> Sums:
        vectors = read_features(batch.texts, self._reader).vectors
        return Sums.of(vectors, batch.diagnoses or [], batch.fields, self._encoded(batch.texts, exact=True))

    def _encoded(self, texts: Sequence[str], exact: bool = False) -> Array:
        return fourier_features(self._settings.encoder, texts, bf16=self._settings.bf16, exact=exact)

    def _checked_state(self) -> State:
        assert self._saved
        check_encoder(self._settings.encoder, self._saved.facts["encoder"])
        return self._saved


def _identity(table: "CodeTable | None") -> list[Any] | None:
    return [table.digest, table.state().facts["level"]] if table else None


def _lengths(items: Sequence[Sequence[str]]) -> Array:
    return np.fromiter(map(len, items), np.int64, len(items))


def _chunks(sizes: Array, limit: int) -> Iterator[slice]:
    """Even runs of notes, of at most about this size, and one for each core if that is worth it."""
    ends = np.cumsum(sizes + 1)
    count = max(-(-ends[-1] // limit), min(CORES, 4 * ends[-1] // limit))
    cuts = np.unique([0, *np.searchsorted(ends, ends[-1] * np.arange(1, count) / count), len(sizes)])
    return map(slice, cuts[:-1], cuts[1:])


def _concatenated(parts: Sequence[Any]) -> Any:
    """Arrays, or named tuples of them, as one. What is None in all stays None."""
    if len(parts) == 1 or not isinstance(parts[0], np.ndarray | tuple):
        return parts[0]
    if isinstance(parts[0], tuple):
        return type(parts[0])(*map(_concatenated, zip(*parts, strict=True)))
    return np.concatenate(parts)
