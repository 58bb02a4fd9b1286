"""Notes as the network's two sequences of symbols: tokens for the context, and sub-entities."""

import sys
from collections.abc import Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from nosos.entities.entity import Entity
from nosos.entities.reader import Reader
from nosos.runtime.arrays import Array
from nosos.text.characters import HAN, WORD, fold
from nosos.text.tokens import tokenize

NEGATION = "¬"
MAX_PASSAGES_PER_NOTE = 8


class Symbols(NamedTuple):
    names: list[str]
    spans: Array  # a start and an end for each. A sub-entity has those of its whole entity.


class Passage(NamedTuple):
    """A short note, or one of the equal pieces of a long one."""

    note: int
    context: Symbols
    entities: Symbols
    words: Array  # which tokens are words or Chinese characters


def spelling(text: str) -> str:
    return sys.intern(" ".join("".join(map(fold, text)).split()))


def sub_entities(entities: Sequence[Entity]) -> Symbols:
    """Each entity's parts, then the entity itself. A negated one is a symbol of its own."""
    names, spans = [], []
    for entity in entities:
        mark = NEGATION if entity.assertion == "negated" else ""
        for text in (*(part.text for part in entity.parts), entity.text):
            names.append(mark + spelling(text))
            spans.append((entity.start, entity.end))
    return Symbols(names, np.array(spans, np.int64).reshape(-1, 2))


def read_passages(texts: Sequence[str], reader: Reader | None, length: int) -> list[Passage]:
    """At least one passage for each note, in order. With no reader they have no entities."""
    tokens = tokenize(texts)
    spans = np.column_stack([tokens.starts, tokens.ends])
    is_word = np.isin(tokens.kinds, (WORD, HAN))
    found = reader.entities(texts) if reader else [[] for _ in texts]
    spell = cache(spelling)
    passages = []
    for note, (text, (first, stop)) in enumerate(zip(texts, pairwise(tokens.bounds.tolist()), strict=True)):
        entities = sub_entities(found[note])
        pieces = max(1, -(-(stop - first) // length))
        cuts = [first + (stop - first) * piece // pieces for piece in range(pieces + 1)]
        entity_cuts = [0, *entities.spans[:, 0].searchsorted(tokens.starts[cuts[1:-1]]), len(entities.names)]
        for (low, high), (begin, end) in zip(pairwise(cuts), pairwise(entity_cuts), strict=True):
            context = Symbols([spell(text[a:b]) for a, b in spans[low:high].tolist()], spans[low:high])
            inside = Symbols(entities.names[begin:end], entities.spans[begin:end])
            passages.append(Passage(note, context, inside, np.flatnonzero(is_word[low:high])))
    return passages


def subsampled(passages: list[Passage]) -> list[Passage]:
    """A few evenly spaced passages of each note, so that a huge note does not dominate training."""
    notes = [list(pieces) for _, pieces in groupby(passages, lambda passage: passage.note)]
    return [passage for pieces in notes for passage in pieces[:: -(-len(pieces) // MAX_PASSAGES_PER_NOTE)]]
