"""Fine-tuning an encoder into a tagger, at a cost that a CPU can bear."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nosos.entities.tagger.annotations import Annotated
from nosos.entities.tagger.scores import span_scores
from nosos.entities.tagger.tagger import Tagger
from nosos.entities.tagger.tags import Tags, flatten, nest
from nosos.entities.tagger.words import Passage, read_words
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_note_lengths
from nosos.runtime.progress import track
from nosos.text.encoder import Encoder, batches_by_length

ENOUGH_STEPS, FEWEST_EPOCHS, MOST_EPOCHS = 1200, 3, 40
MOST_TAGS = 2000


@dataclass(frozen=True)
class Settings:
    epochs: int | None = None  # by default, as many as make ENOUGH_STEPS
    encoder_rate: float = 1e-4
    head_rate: float = 2e-3
    frozen: float = 0.5  # the share of the encoder's layers, from the bottom, that do not learn
    hidden: int = 128
    window: int = 128
    batch_pieces: int = 512
    seed: int = 0

    def __post_init__(self) -> None:
        rates = (self.encoder_rate, self.head_rate)
        for rule, holds in {
            "epochs, hidden and batch_pieces must be 1 or more": (
                min(1 if self.epochs is None else self.epochs, self.hidden, self.batch_pieces) >= 1
            ),
            "encoder_rate and head_rate must be between 0 and 1": all(0 < rate < 1 for rate in rates),
            "frozen must be from 0 to 1": 0 <= self.frozen <= 1,
            "window must be 16 or more": self.window >= 16,
            "seed must be from 0 to 2^32": 0 <= self.seed <= 2**32,
        }.items():
            if not holds:
                raise NososError(f"{rule}. Change the setting.")


class Epoch(NamedTuple):
    number: int
    of: int
    loss: float  # negative log-likelihood a word
    dev_f1: float | None


class Example(NamedTuple):
    passage: Passage
    tags: list[int]


def train(
    notes: Sequence[Annotated],
    encoder: str | Path,
    settings: Settings = Settings(),
    dev: Sequence[Annotated] = (),
    report: Callable[[Epoch], None] = lambda _: None,
) -> Tagger:
    """The tagger of the epoch that scores best on `dev`, or without it the last."""
    check_note_lengths([note.text for note in (*notes, *dev)])
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        tagger, examples = _prepare(notes, Encoder(encoder), settings)
        # On short passages in bfloat16, plain attention learns faster than the fused kernel.
        tagger.encoder.network.set_attn_implementation("eager")
        network = nn.ModuleList([tagger.encoder.network, tagger.head])
        learning = _freeze(tagger.encoder.network, settings.frozen) + list(tagger.head.parameters())
        epochs = _plan(examples, settings)
        optimiser, schedule = _optimiser(tagger, settings, sum(map(len, epochs)))
        best_f1, best = -1.0, []
        for number, batches in enumerate(epochs, 1):
            network.train()
            total = 0.0
            for batch in track(batches, f"Epoch {number} of {len(epochs)}"):
                loss = _loss(tagger, batch)
                torch.autograd.backward(loss / settings.batch_pieces)
                nn.utils.clip_grad_norm_(learning, 1.0)
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
                total += loss.item()
            network.eval()
            if not math.isfinite(total):
                raise NososError("Training diverged. Lower encoder_rate and head_rate.")
            f1 = _f1(tagger, dev) if dev else None
            if f1 is not None and f1 >= best_f1:
                best_f1, best = f1, [weights.detach().clone() for weights in learning]
            report(Epoch(number, len(epochs), total / sum(len(tags) for _, tags in examples), f1))
    for weights, kept in zip(learning, best, strict=False):
        weights.data = kept
    return tagger


def _prepare(
    notes: Sequence[Annotated], encoder: Encoder, settings: Settings
) -> tuple[Tagger, list[Example]]:
    read = read_words([note.text for note in notes], encoder)
    entities = [
        nest(words.from_characters(flatten(note.spans))) for words, note in zip(read, notes, strict=True)
    ]
    tags = Tags.of(entity for note in entities for entity in note)
    if not tags.types:
        raise NososError("No span covers a word, so there is nothing to learn. Check the spans' offsets.")
    if len(tags.pairs) > MOST_TAGS:
        raise NososError(f"These types need over the limit of {MOST_TAGS:,} tags. Merge the rare types.")
    tagger = Tagger(encoder, tags, settings.hidden, settings.window)
    return tagger, [
        Example(passage, tags.encode(spans, run.start, run.stop))
        for words, spans in zip(read, entities, strict=True)
        for run, passage in words.passages(tagger.window)
    ]


def _freeze(encoder: nn.Module, share: float) -> list[nn.Parameter]:
    """Fix the embeddings and lower layers, so back-propagation stops early. Returns what still learns."""
    stacks = (module for module in encoder.modules() if isinstance(module, nn.ModuleList))
    layers = list(next(stacks, ()))
    upper = nn.ModuleList(layers[int(share * len(layers)) :])
    encoder.requires_grad_(False)
    upper.requires_grad_(True)
    # Dropout is slow to draw on a CPU, so the fixed layers and attention's large maps go without.
    learning = set(upper.modules())
    for name, module in encoder.named_modules():
        if isinstance(module, nn.Dropout) and (module not in learning or name.endswith("self.dropout")):
            module.p = 0
    return list(upper.parameters())


def _plan(examples: list[Example], settings: Settings) -> list[list[list[Example]]]:
    """Each epoch's batches. Passages of like length go together, so little is spent on padding."""
    random = np.random.default_rng(settings.seed)
    lengths = np.array([len(passage.pieces) for passage, _ in examples])

    def epoch() -> list[list[Example]]:
        jittered = lengths * random.uniform(0.97, 1.03, len(lengths))
        batches = list(batches_by_length(jittered.tolist(), settings.batch_pieces))
        return [[examples[row] for row in batches[place]] for place in random.permutation(len(batches))]

    first = epoch()
    count = settings.epochs or min(max(math.ceil(ENOUGH_STEPS / len(first)), FEWEST_EPOCHS), MOST_EPOCHS)
    return [first, *(epoch() for _ in range(count - 1))]


def _optimiser(
    tagger: Tagger, settings: Settings, steps: int
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    """AdamW. The rates rise over the first twentieth of the steps, then fall to zero."""
    layers = [weights for name, weights in tagger.head.named_parameters() if not name.startswith("crf.")]
    groups = [
        {"params": tagger.encoder.network.parameters(), "lr": settings.encoder_rate},
        {"params": layers, "lr": settings.head_rate},
        # A transition is a single number that must grow to rival a sum of hundreds.
        {"params": tagger.head.crf.parameters(), "lr": 5 * settings.head_rate},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    return optimiser, torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(20 * (step + 1) / steps, 1 - step / steps)
    )


def _loss(tagger: Tagger, batch: list[Example]) -> Tensor:
    emissions, mask = tagger.emissions([passage for passage, _ in batch], bf16=True)
    tags = pad_sequence([torch.tensor(tags) for _, tags in batch], batch_first=True).to(mask.device)
    return -tagger.head.crf.log_likelihood(emissions, tags, mask).sum()


def _f1(tagger: Tagger, notes: Sequence[Annotated]) -> float:
    return span_scores([note.spans for note in notes], tagger.spans([note.text for note in notes]))[0].f1
