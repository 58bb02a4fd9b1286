"""The baseline that fine-tunes a pretrained encoder, such as MacBERT, DeBERTa or Longformer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import torch
from scipy.special import softmax

from nosos.entities.reader import Reader
from nosos.methods import protocol
from nosos.methods.protocol import Clue, Prediction
from nosos.methods.tempering import best_curve, tempered
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array, State
from nosos.runtime.errors import NososError
from nosos.runtime.networks import seeded
from nosos.runtime.progress import track
from nosos.text.encoder import Encoder, batches_by_length
from nosos.text.tokens import tokenize

_HEAD_RATE = 5e-3
_FEWEST_TO_HOLD_OUT, _HELD_OUT_SHARE = 200, 0.1  # held-out notes calibrate the probabilities
_FILE_TYPES = (".json", ".txt", ".model", ".safetensors")
# The names of the saved tensors, which are in users' files.
_WEIGHTS, _BIAS, _CURVE, _KNOWN_PIECES, _ENCODER_FOLDER = "weights", "bias", "curve", "met", "encoder/"


@dataclass(frozen=True)
class TransformerSettings(protocol.Settings):
    encoder: str | None = None
    window: int = 512  # pieces read at once, if the encoder takes so many
    whole_notes: bool = False  # read every window of a note, and not only the first
    epochs: int = 3
    batch_size: int = 16
    learning_rate: float = 1e-4

    def __post_init__(self) -> None:
        self.require_within(1, 1_000_000, "window", "epochs", "batch_size")
        self.require_within(1e-9, 1, "learning_rate")


class Transformer:
    """A linear head on the encoder's mean state. The saved model holds the whole fine-tuned encoder."""

    Settings = TransformerSettings
    notes_kept = 0

    def __init__(self, settings: TransformerSettings, reader: Reader, state: State | None = None) -> None:
        self.settings, self._reader, self._state = settings, reader, state or State()
        self.held_out_probabilities: Array = np.empty(0)  # of the stage just learned, and never saved

    @property
    def diseases(self) -> list[str]:
        return list(self._state.facts.get("diseases", ()))

    def learn(self, stage: Iterable[Records]) -> Self:
        if self.diseases:
            raise NososError(
                "A transformer cannot take a second stage, so the model is unchanged. "
                "Learn all the files into a new model."
            )
        if not self.settings.encoder:
            raise NososError(
                "The method transformer needs the encoder option: a Hugging Face model or a folder."
            )
        records = Records.concatenate(stage)
        texts, labels = records.texts, records.principal
        places: dict[str, int] = {}
        truth = np.array([places.setdefault(label, len(places)) for label in labels])
        with seeded(self.settings.seed) as random:
            encoder = Encoder(self.settings.encoder)
            rows = self._pieces(encoder, texts)
            held_out = int(_HELD_OUT_SHARE * len(rows)) if len(rows) >= _FEWEST_TO_HOLD_OUT else 0
            tested, trained = np.split(random.permutation(len(rows)), [held_out])
            head = self._fine_tune(
                encoder, [rows[row] for row in trained], truth[trained], len(places), random
            )
        weights, bias = (part.detach().cpu().numpy() for part in (head.weight.T, head.bias))
        scores = self._mean_states(encoder, [rows[row] for row in tested]) @ weights + bias
        document_frequency = np.bincount(
            [piece for row in rows for piece in set(row)], minlength=len(encoder.tokenizer)
        )
        met = document_frequency > 1
        met[encoder.tokenizer.all_special_ids] = False
        curve = best_curve(scores, truth[tested]) if held_out else np.zeros(2)
        tensors = {_WEIGHTS: weights, _BIAS: bias, _CURVE: curve, _KNOWN_PIECES: met, **_files_of(encoder)}
        learner = type(self)(self.settings, self._reader, State({"diseases": list(places)}, tensors))
        learner.held_out_probabilities = softmax(tempered(scores, curve), axis=1)
        return learner

    def _fine_tune(
        self, encoder: Encoder, rows: list[list[int]], truth: Array, count: int, random: np.random.Generator
    ) -> torch.nn.Linear:
        settings, head = self.settings, torch.nn.Linear(encoder.width, count, device=encoder.device)
        orders = [random.permutation(len(rows)) for _ in range(settings.epochs)]
        batches = [
            part for order in orders for part in np.array_split(order, -(-len(rows) // settings.batch_size))
        ]
        groups = [{"params": encoder.network.parameters()}, {"params": head.parameters(), "lr": _HEAD_RATE}]
        optimiser = torch.optim.AdamW(groups, settings.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min(10 * (step + 1) / len(batches), 1) * (1 - step / len(batches))
        )
        encoder.network.train()
        for batch in track(batches, "Fine-tuning"):
            optimiser.zero_grad()
            # The gradient is summed over a few notes at a time, so that long notes fit in memory.
            for part in batches_by_length([len(rows[row]) for row in batch]):
                with encoder.autocast():
                    scores = head(self._pooled(encoder, [rows[row] for row in batch[part]]))
                diseases = torch.tensor(truth[batch[part]], device=encoder.device)
                loss = torch.nn.functional.cross_entropy(scores.float(), diseases, reduction="sum")
                (loss / len(batch)).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
        encoder.network.eval()
        return head

    def predict(self, records: Records) -> Prediction:
        texts = records.texts
        saved, rows = self._state.tensors, self._pieces(self._encoder, texts)
        scores = self._mean_states(self._encoder, rows) @ saved[_WEIGHTS] + saved[_BIAS]
        words = [np.array(row, int)[self._wordlike[row]] for row in rows]
        familiarity = np.array([saved[_KNOWN_PIECES][row].sum() / max(len(row), 1) for row in words])
        return Prediction(softmax(tempered(scores, saved[_CURVE]), axis=1), familiarity)

    def explain(self, record: Records, columns: Sequence[int]) -> list[list[Clue]]:
        """A score is a mean over pieces, so each word has an exact part in its lead over the others."""
        (text,) = record.texts
        encoder, tokens = self._encoder, tokenize([text])
        (row,) = self._pieces(encoder, [text])
        if not row or not len(tokens.ends):
            return [[] for _ in columns]
        with torch.inference_mode():
            windows = self._windows(encoder, row)
            states = [encoder.states([window])[0][0].cpu().numpy() for window in windows]
        unmarked = [
            own[len(encoder.opening) :][: len(window)] for own, window in zip(states, windows, strict=True)
        ]
        parts = np.concatenate(unmarked) @ self._state.tensors[_WEIGHTS] / sum(map(len, states))
        parts -= parts.mean(axis=1, keepdims=True)
        marked = encoder.tokenizer(
            text.encode(errors="replace").decode(),
            add_special_tokens=False,
            return_offsets_mapping=True,
            verbose=False,
        )
        ends = [end for _, end in marked.offset_mapping[: len(row)]]
        words, places = np.unique(np.searchsorted(tokens.ends[:-1], ends), return_inverse=True)
        spans = tokens.starts[words].tolist(), tokens.ends[words].tolist()
        return [list(map(Clue, *spans, np.bincount(places, parts[:, column]).tolist())) for column in columns]

    def state(self) -> State:
        return self._state

    def export(self) -> State:
        return self._state

    def _pieces(self, encoder: Encoder, texts: Sequence[str]) -> list[list[int]]:
        most = None if self.settings.whole_notes else min(self.settings.window, encoder.reach)
        return [row[:most] for row in encoder.pieces(texts)]

    def _windows(self, encoder: Encoder, row: list[int]) -> list[list[int]]:
        """A note's pieces in the fewest even windows that the encoder takes."""
        count = max(1, -(-len(row) // min(self.settings.window, encoder.reach)))
        return [
            row[start:end] for start, end in pairwise(len(row) * cut // count for cut in range(count + 1))
        ]

    def _pooled(self, encoder: Encoder, rows: list[list[int]]) -> torch.Tensor:
        """Each note's mean state over all of its windows. Windows of similar length are encoded together."""
        notes, windows = zip(
            *((note, window) for note, row in enumerate(rows) for window in self._windows(encoder, row)),
            strict=True,
        )
        sums = torch.zeros(len(rows), encoder.width, device=encoder.device)
        sizes = torch.zeros(len(rows), 1, device=encoder.device)
        for batch in batches_by_length(list(map(len, windows))):
            states, mask = encoder.states([windows[place] for place in batch])
            owners = torch.tensor([notes[place] for place in batch], device=encoder.device)
            sums = sums.index_add(0, owners, (states.float() * mask[..., None]).sum(dim=1))
            sizes.index_add_(0, owners, mask.sum(dim=1, keepdim=True).float())
        return sums / sizes.clamp(min=1)

    def _mean_states(self, encoder: Encoder, rows: list[list[int]]) -> Array:
        with torch.inference_mode():
            return (
                self._pooled(encoder, rows).cpu().numpy().astype(float)
                if rows
                else np.zeros((0, encoder.width))
            )

    @cached_property
    def _encoder(self) -> Encoder:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name in self._state.tensors:
                if name.endswith(_FILE_TYPES):
                    Path(folder, Path(name).name).write_bytes(self._state.tensors[name].data)
            return Encoder(folder)

    @cached_property
    def _wordlike(self) -> Array:
        """Which pieces are letters or Chinese characters. The unknown piece counts."""
        tokenizer = self._encoder.tokenizer
        pieces = tokenizer.batch_decode([[piece] for piece in range(len(tokenizer))])
        return np.array(
            [any(character.isalpha() or character == "\ufffd" for character in piece) for piece in pieces]
        )


def _files_of(encoder: Encoder) -> dict[str, Array]:
    with TemporaryDirectory() as folder:
        encoder.save(Path(folder))
        files = [file for file in sorted(Path(folder).iterdir()) if file.suffix in _FILE_TYPES]
        return {_ENCODER_FOLDER + file.name: np.fromfile(file, np.uint8) for file in files}
