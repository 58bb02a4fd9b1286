"""A trained tagger: the spans that it finds, and its folder."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nosos.entities.entity import Span
from nosos.entities.tagger import folder
from nosos.entities.tagger.crf import viterbi
from nosos.entities.tagger.head import Head
from nosos.entities.tagger.tags import Tags
from nosos.entities.tagger.words import Passage, Words, read_words
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_note_lengths
from nosos.runtime.progress import track
from nosos.text.encoder import Encoder, batches_by_length

FORMAT = 1
CHARACTERS_AT_ONCE = 50_000


class Tagger:
    def __init__(self, encoder: Encoder, tags: Tags, hidden: int, window: int) -> None:
        self.encoder, self.tags, self.hidden = encoder, tags, hidden
        self.window = min(window, encoder.capacity)
        self.head = Head(encoder.width, hidden, tags).to(encoder.device).eval()

    def spans(self, texts: Sequence[str]) -> list[list[Span]]:
        """Each note's entities in order, with their parts. Offsets count the note's characters."""
        check_note_lengths(texts)
        transitions = self.head.crf.transitions().detach().cpu().numpy()
        groups = batches_by_length([len(text) for text in texts], CHARACTERS_AT_ONCE)
        found: list[list[Span]] = [[] for _ in texts]
        for rows in track(groups, "Tagging notes", len(texts), len):
            notes = read_words([texts[row] for row in rows], self.encoder)
            for row, words, emissions in zip(rows, notes, self._note_emissions(notes), strict=True):
                entities = self.tags.decode(viterbi(emissions, transitions))
                found[row] = [words.to_characters(entity) for entity in entities]
        return found

    def emissions(self, passages: Sequence[Passage], bf16: bool = False) -> tuple[Tensor, Tensor]:
        """A score for each word and tag, and a mask of the words. A word's first piece stands for it."""
        with self.encoder.autocast(bf16):
            states, _ = self.encoder.states([passage.pieces for passage in passages])
        firsts = pad_sequence([torch.tensor(passage.firsts) for passage in passages], True, -1).to(
            states.device
        )
        places = firsts.clamp(min=0) + len(self.encoder.opening)
        return self.head(states.float().take_along_dim(places[..., None], 1), firsts >= 0), firsts >= 0

    @torch.inference_mode()
    def _note_emissions(self, notes: Sequence[Words]) -> list[Array]:
        """Overlapping passages are joined before decoding, so an entity can lie across two of them."""
        joined = [np.empty((len(words.pieces), len(self.tags.pairs)), np.float32) for words in notes]
        runs = [
            (scores, run, passage)
            for scores, words in zip(joined, notes, strict=True)
            for run, passage in words.passages(self.window, margin=self.window // 8)
        ]
        for rows in batches_by_length([len(passage.pieces) for *_, passage in runs]):
            emissions = self.emissions([runs[row][2] for row in rows])[0].cpu().numpy()
            for (scores, run, passage), emitted in zip((runs[row] for row in rows), emissions, strict=True):
                scores[run.start : run.stop] = emitted[run.start - passage.start : run.stop - passage.start]
        return joined

    def save(self, path: str | Path) -> None:
        facts = {"format": FORMAT, "types": self.tags.types, "hidden": self.hidden, "window": self.window}
        with folder.replacing(Path(path)) as draft:
            self.encoder.save(draft / folder.ENCODER)
            save_file(self.head.state_dict(), draft / folder.HEAD)
            (draft / folder.FACTS).write_text(json.dumps(facts, indent=2), "utf-8")

    @classmethod
    def load(cls, path: str | Path) -> "Tagger":
        path = Path(path)
        if not folder.is_tagger(path):
            raise NososError(f"{path} is not a tagger. Give a folder that `nosos tagger train` wrote.")
        try:
            facts = json.loads((path / folder.FACTS).read_bytes())
            if facts["format"] > FORMAT:
                raise NososError(f"The tagger {path} is from a newer release. Upgrade nosos.")
            encoder = Encoder(path / folder.ENCODER)
            tagger = cls(encoder, Tags(facts["types"]), facts["hidden"], facts["window"])
            tagger.head.load_state_dict(load_file(path / folder.HEAD))
        except NososError:
            raise
        except (AttributeError, KeyError, RuntimeError, SafetensorError, TypeError, ValueError) as error:
            raise NososError(f"The tagger {path} is damaged. Copy or train it again.") from error
        return tagger
