"""The default method. It keeps sums, never notes, and solves them when it is first asked for an answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from nosos.entities.entity import ASSERTIONS
from nosos.entities.reader import Reader
from nosos.methods import protocol
from nosos.methods.closed_form.encoder_features import check_encoder, signature, waves
from nosos.methods.closed_form.probabilities import probabilities
from nosos.methods.closed_form.sums import DISEASE_BITS, Sums, added
from nosos.methods.closed_form.weights import Weights
from nosos.methods.protocol import Clue, Prediction
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array, State
from nosos.runtime.compiled import CORES, on_all_cores
from nosos.text.features import PAIR, Vectors, occurrences, vectors
from nosos.text.tokens import Tokens, tokenize

_LEARNED_AT_ONCE = 1_100_000  # characters
_SCORED_AT_ONCE = 800_000
# A finding that is absent, a relative's or only foreseen has features of its own.
_MARKS = np.array(
    [{"negated": 1, "family": 2, "hypothetical": 3}.get(name, 0) for name in ASSERTIONS], np.int8
)


@dataclass(frozen=True)
class ClosedFormSettings(protocol.Settings):
    encoder: str | None = None
    bf16: bool = False  # a faster encoder, but forgetting is then exact only on the same kind of processor


class ClosedForm:
    Settings: ClassVar[type[protocol.Settings]] = ClosedFormSettings
    notes_kept = 0

    def __init__(self, settings: ClosedFormSettings, reader: Reader, state: State | None = None) -> None:
        self._settings, self._reader, self._saved = settings, reader, state
        self._map: Any = map if settings.encoder else on_all_cores  # PyTorch takes all cores by itself

    @cached_property
    def diseases(self) -> list[str]:
        return list(self._saved.facts["diseases"]) if self._saved else []

    @cached_property
    def _sums(self) -> Sums | None:
        return Sums.restore(self._saved_part("sums")) if self._saved else None

    @cached_property
    def _weights(self) -> Weights:
        if self._saved:
            return Weights.restore(self._saved_part("weights"))
        from nosos.methods.closed_form.solve import solve

        assert self._sums
        return solve(self._sums)

    def learn(self, stage: Iterable[Records]) -> Self:
        chunks = (batch[rows] for batch in stage for rows in _chunks(batch.texts, _LEARNED_AT_ONCE))
        return self.plus(self._holding(added(self._map(self._sums_of, chunks))))

    def blank(self) -> Self:
        return self._holding(None)

    def plus(self, other: Self) -> Self:
        return self._holding(added(sums for sums in (self._sums, other._sums) if sums))

    def minus(self, other: Self) -> Self:
        assert self._sums and other._sums
        return self._holding(self._sums.plus(other._sums, -1))

    def without(self, disease: str) -> Self:
        assert self._sums
        return self._holding(self._sums.without(disease))

    def renamed(self, names: Mapping[str, str]) -> Self:
        assert self._sums
        sums = self._sums
        alone = ((sums._keeping(np.array(sums.diseases) == old), old) for old in sums.diseases)
        parts = [replace(part, diseases=[names.get(old, old)]) for part, old in alone]
        whole = added(replace(part, gram=np.zeros(0), wave_gram=np.zeros(0)) for part in parts)
        assert whole
        return self._holding(replace(whole, gram=sums.gram, wave_gram=sums.wave_gram))

    def predict(self, records: Records) -> Prediction:
        texts = records.texts
        weights = self._weights

        def predict_chunk(rows: slice) -> tuple[Array, Array, Array]:
            scores, familiarity = weights.scores(read_features(texts[rows], self._reader).vectors)
            scores += self._waves(texts[rows]) @ weights.waves
            return probabilities(scores, weights.sharpness[0]), familiarity, scores.max(axis=1)

        chunks = self._map(predict_chunk, _chunks(texts, _SCORED_AT_ONCE))
        shares, familiarity, fit = map(np.concatenate, zip(*chunks, strict=True))
        return Prediction(shares, familiarity, fit)

    def explain(self, record: Records, columns: Sequence[int]) -> list[list[Clue]]:
        """Each token's exact part of the score. A feature's part is split evenly among its tokens."""
        (text,) = record.texts
        tokens, found, (features, values, _) = read_features([text], self._reader)
        order = np.argsort(features)
        blocks = self._weights.alone(features, values, columns)
        parts = np.concatenate([np.empty((0, len(columns))), *blocks])
        seconds, forms = np.nonzero(found)
        entries = order[np.searchsorted(features[order], found[seconds, forms])]
        halves = parts[entries] / (2 * np.bincount(entries)[entries, None])
        weights = np.zeros((len(found), len(columns)))
        np.add.at(weights, seconds, halves)
        np.add.at(weights, seconds - (forms == PAIR), halves)
        words = found.any(axis=1)
        starts, ends = tokens.starts[words].tolist(), tokens.ends[words].tolist()
        return [list(map(Clue, starts, ends, column)) for column in weights[words].T.tolist()]

    def state(self) -> State:
        if self._saved:
            return self._saved
        assert self._sums
        return self._state_of(sums=self._sums.state(), weights=self._weights.state())

    def export(self) -> State:
        assert self._sums
        rows = np.searchsorted(self._weights.features, self._sums.keys >> DISEASE_BITS)
        return self._state_of(
            weights=self._weights.keeping(np.bincount(rows, self._sums.totals[:, 0]) > 1).state()
        )

    def _state_of(self, **parts: State) -> State:
        state = State.of(**parts)
        facts = {"diseases": self.diseases, "encoder": signature(self._settings.encoder)}
        return State(state.facts | facts, state.tensors)

    def _holding(self, sums: Sums | None) -> Self:
        learner = type(self)(self._settings, self._reader)
        if sums and sums.diseases:
            learner._sums, learner.diseases = sums, sums.diseases
        return learner

    def _sums_of(self, batch: Records) -> Sums:
        found = read_features(batch.texts, self._reader).vectors
        return Sums.of(found, batch.principal, self._waves(batch.texts, exact=True))

    def _waves(self, texts: Sequence[str], exact: bool = False) -> Array:
        return waves(self._settings.encoder, texts, bf16=self._settings.bf16, exact=exact)

    def _saved_part(self, name: str) -> State:
        assert self._saved
        check_encoder(self._settings.encoder, self._saved.facts["encoder"])
        return self._saved.part(name)


class Features(NamedTuple):
    tokens: Tokens
    occurrences: Array
    vectors: Vectors


def read_features(texts: Sequence[str], reader: Reader) -> Features:
    tokens = tokenize(texts)
    found = occurrences(tokens, _MARKS[reader.assertions(tokens)])
    return Features(tokens, found, vectors(found, tokens.bounds))


def _chunks(texts: Sequence[str], characters: int) -> Iterator[slice]:
    """Even runs of notes, of at most about so many characters, and one for each core if that is worth it."""
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    count = max(-(-ends[-1] // characters), min(CORES, 4 * ends[-1] // characters))
    cuts = np.unique([0, *np.searchsorted(ends, ends[-1] * np.arange(1, count) / count), len(texts)])
    return map(slice, cuts[:-1], cuts[1:])
