"""The `Method` protocol for every strategy: stages, memory, prediction and state."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from nosos.entities.reader import Reader
from nosos.methods import protocol
from nosos.methods.lifelong.discriminant import ClassSums, refit
from nosos.methods.lifelong.encoder import NoteEncoder
from nosos.methods.lifelong.evidence import clues
from nosos.methods.lifelong.examples import Examples
from nosos.methods.lifelong.held_out import hold_out
from nosos.methods.lifelong.loop import StageData, Strategy, training
from nosos.methods.lifelong.memory import Memory, herded, round_robin
from nosos.methods.lifelong.passages import Passage, subsampled
from nosos.methods.lifelong.settings import LoopSettings
from nosos.methods.lifelong.vocabulary import PADDING, UNKNOWN
from nosos.methods.tempering import best_temperature
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array, State


class Lifelong(Strategy):
    Settings: ClassVar[type[protocol.Settings]] = LoopSettings

    def __init__(self, settings: Any, reader: Reader, state: State | None = None) -> None:
        super().__init__(settings, NoteEncoder(settings, reader, state.part("encoder") if state else None))
        self.memory = Memory.restore(state.part("memory")) if state else Memory()
        self.diseases: list[str] = list(state.facts["diseases"]) if state else []
        self.counts: Array = np.array(state.facts["counts"] if state else [], np.int64)
        self.stage: int = state.facts["stages"] if state else 0
        self.temperature: float = state.facts["temperature"] if state else 1.0
        self.held_out_probabilities: Array = np.empty(0)  # of the stage just learned, and never saved

    @property
    def notes_kept(self) -> int:
        return len(self.memory.texts)

    def notes_to_keep(self, notes: int) -> int:
        return getattr(self.settings, "memory", 0)

    def state(self) -> State:
        return self._state_with()

    def export(self) -> State:
        return self._state(self.encoder.state(min_notes=2), Memory())

    def _state_with(self, **own: State) -> State:
        """The state, with a strategy's own parts. They serve only to learn, so an export has none."""
        return self._state(self.encoder.state(), self.memory, **own)

    def _state(self, encoder: State, memory: Memory, **own: State) -> State:
        parts = State.of(encoder=encoder, memory=memory.state(), **own)
        facts = {
            "diseases": self.diseases,
            "counts": self.counts.tolist(),
            "stages": self.stage,
            "temperature": self.temperature,
        }
        return State(parts.facts | facts, parts.tensors)

    def learn(self, stage: Iterable[Records]) -> Self:
        learner = self._copy()
        notes = Records.concatenate(stage)
        with training(self.settings, self.stage) as random:
            learner._learn(notes, random)
        saved = learner._copy()  # so that it behaves exactly as it will after saving and loading
        saved.held_out_probabilities = learner.held_out_probabilities
        return saved

    def _copy(self) -> Self:
        return type(self)(self.settings, self.encoder.reader, self.state())

    def _learn(self, notes: Records, random: np.random.Generator) -> None:
        diseases = notes.principal
        self.diseases = list(dict.fromkeys(self.diseases + diseases))
        columns = {disease: column for column, disease in enumerate(self.diseases)}
        labels = np.array([columns[disease] for disease in diseases])
        self.counts = np.pad(self.counts, (0, len(columns) - len(self.counts)))
        np.add.at(self.counts, labels, 1)

        order, rounds = round_robin(labels, random)
        held_out = hold_out(rounds) & self.settings.fit_temperature
        texts = [notes.texts[note] for note in order]
        new = Memory(texts, labels[order].tolist(), [self.stage] * len(texts), held_out.tolist())
        available = self.memory + new
        self.train(data := self._stage_data(available.where(held_out=False), random))
        self._refit(data)
        self.memory += self._to_keep(new)
        self.stage += 1
        if (unseen := available.where(held_out=True)).texts:
            scores, _ = self._assess(unseen.texts)
            self.temperature = best_temperature(scores, np.array(unseen.labels), self.counts)
            self.held_out_probabilities = softmax(scores / self.temperature, 1)

    def _refit(self, data: StageData) -> None:
        if share := getattr(self.settings, "refit", 0):
            embeddings = self.encoder.embeddings(data.examples)
            labels = torch.from_numpy(data.examples.labels).to(embeddings.device)
            classes, notes = self.class_sums(data, embeddings, labels), embeddings.new_tensor(self.counts)
            refit(self.network.classifier, classes, embeddings, labels, notes, share)

    def class_sums(self, data: StageData, embeddings: Tensor, labels: Tensor) -> ClassSums:
        """What the classifier is refitted from: here, the stage's notes and the memory."""
        return ClassSums.of(embeddings, labels, len(self.diseases))

    def _to_keep(self, new: Memory) -> Memory:
        """A prefix of the round-robin order. Herding keeps each disease's quota, but picks the notes."""
        rows = np.arange(min(self.notes_to_keep(len(new.texts)), len(new.texts)))
        if getattr(self.settings, "herding", False) and len(rows) < len(new.texts):
            examples = self.encoder.examples(subsampled(self.encoder.read(new.texts)))
            encoded = self.encoder.apply(self.network.encode, examples).cpu().numpy()
            vectors = np.add.reduceat(encoded, np.unique(examples.notes, return_index=True)[1])
            labels = np.where(new.held_out, -1, new.labels)
            for label in set(labels[: len(rows)].tolist()) - {-1}:
                own = np.flatnonzero(labels == label)
                slots = own[own < len(rows)]
                rows[slots] = own[herded(vectors[own], len(slots))]
        return new.rows(rows)

    def _stage_data(self, notes: Memory, random: np.random.Generator) -> StageData:
        passages = subsampled(self.encoder.read(notes.texts))
        stages = np.array([notes.stages[passage.note] for passage in passages])
        new, old = np.flatnonzero(stages == self.stage), np.flatnonzero(stages < self.stage)
        self.before_growing(passages)
        self.encoder.grow([passages[place] for place in new], len(self.diseases), random)
        return StageData(self.encoder.examples(passages, notes.labels), stages, new, old, random)

    def before_growing(self, passages: list[Passage]) -> None:
        """Called with the training passages, while even the word vectors are the previous stage's."""

    def scores(self, examples: Examples) -> Tensor:
        return self.encoder.apply(self.network, examples)

    def predict(self, records: Records) -> protocol.Prediction:
        texts = records.texts
        if not texts:
            return protocol.Prediction(np.empty((0, len(self.diseases))), np.empty(0))
        scores, familiarity = self._assess(texts)
        return protocol.Prediction(softmax(scores / self.temperature, 1), familiarity)

    def _assess(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Each note's scores, which are the mean of its passages', and its familiarity."""
        passages = self.encoder.read(texts)
        examples = self.encoder.examples(passages)
        _, firsts, pieces = np.unique(examples.notes, return_index=True, return_counts=True)
        scores = np.add.reduceat(self.scores(examples).cpu().double().numpy(), firsts) / pieces[:, None]
        words = [rows[passage.words] for rows, passage in zip(examples.context, passages, strict=True)]
        met = np.bincount(examples.notes, [(rows != UNKNOWN).sum() for rows in words])
        total = np.bincount(examples.notes, [len(rows) for rows in words])
        return scores, met / np.maximum(total, 1)

    def explain(self, record: Records, columns: Sequence[int]) -> list[list[protocol.Clue]]:
        (text,) = record.texts
        return clues(self.encoder, text, columns)

    @torch.no_grad()
    def entity_embeddings(self, texts: Sequence[str]) -> list[tuple[list[str], Array]]:
        """For each note's first passage: its sub-entities, and their states after the alignment layer."""
        firsts = {passage.note: passage for passage in reversed(self.encoder.read(texts))}
        passages = list(reversed(firsts.values()))
        rows = self.encoder.examples(passages).inputs(np.arange(len(texts))).entities
        channel = self.network.entities
        states = channel.align(channel(channel.embed(rows), rows != PADDING)).cpu().numpy()
        names = [passage.entities.names for passage in passages]
        return [(own, states[: len(own), note]) for note, own in enumerate(names)]
