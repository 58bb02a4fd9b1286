"""From notes to the network's input: the entity reader, both vocabularies and their initial embeddings."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from nosos.entities.reader import Reader
from nosos.methods.lifelong import schema
from nosos.methods.lifelong.examples import Examples, Inputs
from nosos.methods.lifelong.network import Channel, Network, extended
from nosos.methods.lifelong.passages import Passage, read_passages
from nosos.methods.lifelong.settings import LoopSettings
from nosos.methods.lifelong.vectors import file_vectors, rotated, standardised, trained_vectors
from nosos.methods.lifelong.vocabulary import FIRST_SYMBOL, UNKNOWN, Vocabulary
from nosos.runtime.arrays import Array, State
from nosos.runtime.errors import NososError
from nosos.runtime.networks import best_device, seeded

INFERENCE_BATCH = 64
REFRESH_GROWTH = 0.25  # fastText runs again on a stage that adds this share to all the text so far


class NoteEncoder:
    def __init__(self, settings: LoopSettings, reader: Reader, state: State | None) -> None:
        self.settings, self.reader, self.device = settings, reader, best_device()
        self.tokens = Vocabulary(state.part("tokens") if state else None)
        self.entities = Vocabulary(state.part("entities") if state else None)
        if state:
            weights = state.part("network").tensors
            width, diseases = weights[schema.TOKEN_EMBEDDINGS].shape[1], len(weights[schema.CLASSIFIER])
            self._build(width, len(self.tokens), len(self.entities), diseases)
            for name, parameter in self.network.named_weights().items():
                parameter.data.copy_(torch.tensor(weights[name]))
        else:
            self._build(settings.dimensions)

    def _build(
        self, width: int, tokens: int = FIRST_SYMBOL, entities: int = FIRST_SYMBOL, diseases: int = 0
    ) -> None:
        with seeded(self.settings.seed):
            network = Network(self.settings, width, tokens, entities, diseases)
        self.network = network.to(self.device).eval()

    def state(self, min_notes: int = 1) -> State:
        weights = {name: each.numpy(force=True).copy() for name, each in self.network.named_weights().items()}
        tokens, token_rows = self.tokens.state(min_notes)
        entities, entity_rows = self.entities.state(min_notes)
        weights[schema.TOKEN_EMBEDDINGS] = weights[schema.TOKEN_EMBEDDINGS][token_rows]
        weights[schema.ENTITY_EMBEDDINGS] = weights[schema.ENTITY_EMBEDDINGS][entity_rows]
        return State.of(tokens=tokens, entities=entities, network=State({}, weights))

    def read(self, texts: Sequence[str]) -> list[Passage]:
        return read_passages(texts, self.reader if self.settings.entities else None, self.settings.passage)

    def examples(self, passages: Sequence[Passage], labels: Sequence[int] | None = None) -> Examples:
        """`labels` has one for each note. A blank note is one unknown token."""
        notes = np.array([passage.note for passage in passages], np.int64)
        return Examples(
            [self.tokens.rows(passage.context.names or [""]) for passage in passages],
            [self.entities.rows(passage.entities.names) for passage in passages],
            notes,
            np.zeros_like(notes) if labels is None else np.array(labels, np.int64)[notes],
            self.device,
        )

    @torch.no_grad()
    def apply(self, function: Callable[[Inputs], Tensor], examples: Examples) -> Tensor:
        """The function's output for each passage, in order, computed in batches with no gradient."""
        batches = examples.by_length(INFERENCE_BATCH)
        rows = torch.cat([function(examples.inputs(batch)) for batch in batches])
        return rows[np.concatenate(batches).argsort()]

    def embeddings(self, examples: Examples) -> Tensor:
        """Each passage's aligned embedding z, which is the classifier's input."""
        return self.network.align(self.apply(self.network.encode, examples))

    def grow(self, passages: Sequence[Passage], diseases: int, random: np.random.Generator) -> None:
        """Make room for the symbols and the diseases that this stage brings."""
        tokens = _document_frequency((passage.note, passage.context.names) for passage in passages)
        entities = _document_frequency((passage.note, passage.entities.names) for passage in passages)
        earlier = self.tokens.frequencies().sum()
        self._add_symbols(self.tokens.add(tokens), self.entities.add(entities), passages, not earlier, random)
        self.network.classifier.grow(diseases)
        is_large = tokens.total() >= REFRESH_GROWTH * earlier > 0
        if is_large and self.settings.refresh_vectors and not self.settings.vectors:
            vectors = standardised(self._trained_vectors(passages, random))
            _average_in(self.network.context, self.tokens, tokens, vectors, rotate=True)
            _average_in(self.network.entities, self.entities, entities, self._from_tokens(list(entities)))

    def _add_symbols(
        self,
        tokens: list[str],
        entities: list[str],
        passages: Sequence[Passage],
        is_first: bool,
        random: np.random.Generator,
    ) -> None:
        width, known = self.network.context.embeddings.shape[1], dict[str, Array]()
        if self.settings.vectors:
            width, known = file_vectors(Path(self.settings.vectors), tokens + entities)
        elif is_first and tokens:
            known = self._trained_vectors(passages, random)
        if width != self.network.context.embeddings.shape[1]:
            if not is_first:
                raise NososError(f"{self.settings.vectors} has changed. Put back the first stage's file.")
            self._build(width)
        known = standardised(known)
        _add_rows(self.network.context, tokens, known, random)
        _add_rows(self.network.entities, entities, self._from_tokens(entities) | known, random)

    def _trained_vectors(self, passages: Sequence[Passage], random: np.random.Generator) -> dict[str, Array]:
        sentences = [passage.context.names for passage in passages]
        return trained_vectors(
            sentences, self.network.context.embeddings.shape[1], int(random.integers(2**31))
        )

    def _from_tokens(self, entities: list[str]) -> dict[str, Array]:
        """As fastText builds a word from its pieces, a sub-entity starts from its tokens."""
        table = self.network.context.embeddings.detach().cpu().numpy()
        vectors = {}
        for passage in read_passages(entities, None, self.settings.passage):
            rows = self.tokens.rows(passage.context.names)
            if len(rows := rows[rows != UNKNOWN]):
                vectors[entities[passage.note]] = table[rows].sum(0) / len(rows) ** 0.5
        return vectors


def _document_frequency(passages: Iterable[tuple[int, list[str]]]) -> Counter[str]:
    """How many distinct notes have each symbol, given each passage's note and symbols."""
    notes: dict[int, dict[str, None]] = {}
    for note, names in passages:
        notes.setdefault(note, {}).update(dict.fromkeys(names))
    # A note that stands twice in a file is still one patient's.
    return Counter(name for names in dict.fromkeys(map(tuple, notes.values())) for name in names)


def _add_rows(
    channel: Channel, names: list[str], known: dict[str, Array], random: np.random.Generator
) -> None:
    rows = random.normal(0, 0.5, (len(names), channel.embeddings.shape[1]))
    for row, name in enumerate(names):
        rows[row] = known.get(name, rows[row])
    channel.embeddings = extended(channel.embeddings, torch.from_numpy(rows))


def _average_in(
    channel: Channel,
    vocabulary: Vocabulary,
    notes: Counter[str],
    vectors: dict[str, Array],
    rotate: bool = False,
) -> None:
    """Average a stage's vectors into the embeddings, by the stage's share of the notes with each symbol."""
    if not vectors:
        return
    rows, fresh = vocabulary.rows(vectors), np.array(list(vectors.values()))
    table, total = channel.embeddings.numpy(force=True)[rows], vocabulary.frequencies()[rows]
    old = total - [notes[name] for name in vectors]
    if rotate:
        fresh = rotated(fresh, table, np.minimum(old, total - old) ** 0.5)
    averaged = fresh + (old / total)[:, None] * (table - fresh)
    channel.embeddings.data[rows] = channel.embeddings.new_tensor(averaged)
