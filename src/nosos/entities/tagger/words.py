"""A note as the tagger reads it: words, the encoder's pieces for each, and passages that fit the encoder.

Words are nosos's own tokens, so a span can end at any Chinese character whatever the encoder's vocabulary.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nosos.entities.entity import Span
from nosos.runtime.arrays import Array
from nosos.text.characters import LINE_BREAK, WORD, fold
from nosos.text.encoder import Encoder
from nosos.text.tokens import tokenize

MOST_PIECES_A_WORD = 8
_SENTENCE_ENDS = [ord(mark) for mark in ".。!?;"]


class Passage(NamedTuple):
    """A run of a note's words, from `start` up to `end`."""

    start: int
    end: int
    pieces: list[int]
    firsts: list[int]  # where each word begins among the pieces


@dataclass(frozen=True)
class Words:
    starts: Array
    ends: Array
    pieces: list[list[int]]
    closes_sentence: Array

    def passages(self, size: int, margin: int = 0) -> Iterator[tuple[range, Passage]]:
        """Runs of words that cover the note, each in a passage of at most `size` pieces.

        A run ends with a sentence where it can. Its passage adds up to `margin` pieces on each side.
        """
        before = np.cumsum([0, *map(len, self.pieces)])
        room = size if before[-1] <= size else size - 2 * margin
        start = 0
        while start < len(self.pieces):
            end = max(int(np.searchsorted(before, before[start] + room, "right")) - 1, start + 1)
            middle = (start + end) // 2
            if end < len(self.pieces) and (stops := np.flatnonzero(self.closes_sentence[middle:end])).size:
                end = middle + int(stops[-1]) + 1
            low = int(np.searchsorted(before, before[start] - margin))
            high = int(np.searchsorted(before, before[end] + margin, "right")) - 1
            pieces = [piece for word in self.pieces[low:high] for piece in word]
            yield range(start, end), Passage(low, high, pieces, (before[low:high] - before[low]).tolist())
            start = end

    def from_characters(self, spans: Iterable[Span]) -> list[Span]:
        """Each span as the words that it touches, if there are any."""
        touched = (
            Span(int(self.ends.searchsorted(start, "right")), int(self.starts.searchsorted(end)), name)
            for start, end, name, _ in spans
        )
        return [span for span in touched if span.start < span.end]

    def to_characters(self, span: Span) -> Span:
        parts = tuple(map(self.to_characters, span.parts))
        return Span(int(self.starts[span.start]), int(self.ends[span.end - 1]), span.type, parts)


def read_words(texts: Sequence[str], encoder: Encoder) -> list[Words]:
    tokens = tokenize(texts)
    closes = np.isin(tokens.keys, _SENTENCE_ENDS) | (np.roll(tokens.kinds, -1) == LINE_BREAK)
    notes = []
    for text, (first, last) in zip(texts, pairwise(tokens.bounds), strict=True):
        kept = first + np.flatnonzero(tokens.kinds[first:last] != LINE_BREAK)
        starts, ends = tokens.starts[kept], tokens.ends[kept]
        spellings = [
            _spelling(text[start:end], kind)
            for start, end, kind in zip(
                starts.tolist(), ends.tolist(), tokens.kinds[kept].tolist(), strict=True
            )
        ]
        pieces = _pieces(list(set(spellings)), encoder)
        notes.append(Words(starts, ends, [pieces[word] for word in spellings], closes[kept]))
    return notes


def _spelling(word: str, kind: int) -> str:
    """Letters keep their case and accents. Width and traditional script are folded away."""
    return unicodedata.normalize("NFKC", word) if kind == WORD else _folded(word)


def _folded(word: str) -> str:
    return "".join(map(fold, word))


def _pieces(words: list[str], encoder: Encoder) -> dict[str, list[int]]:
    """A word that the encoder lacks is tried folded: Chinese BERT knows ct but not CT."""
    unknown = encoder.tokenizer.unk_token_id or 0
    written = encoder.pieces([f" {word}" for word in words])
    folded = encoder.pieces([f" {_folded(word)}" for word in words])
    return {
        word: (second if unknown in first else first)[:MOST_PIECES_A_WORD] or [unknown]
        for word, first, second in zip(words, written, folded, strict=True)
    }
