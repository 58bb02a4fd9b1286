"""Cutting notes into words. A finding that is denied, or a relative's, is a word of its own."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nosos.entities.entity import ASSERTIONS, FAMILY, NEGATED, Entity, Part
from nosos.entities.reader import Reader
from nosos.methods.topics.corpus.fillers import are_fillers
from nosos.runtime.arrays import Array
from nosos.text.characters import folded
from nosos.text.tokens import tokenize

# Saved vocabularies are spelled with these, so they are fixed.
_PREFIXES = {NEGATED: "no ", FAMILY: "family: "}
_TERM_TYPES = ("symptom", "disease", "drug", "treatment")
_LONGEST_PHRASE = 4  # words
_CHARACTERS_AT_ONCE = 8_000_000


class WordSequence(NamedTuple):
    """The words of some notes, in order. Word `i` is `spellings[codes[i]]`, in the note `notes[i]`."""

    spellings: list[str]
    codes: Array
    notes: Array
    starts: Array
    ends: Array

    def columns(self, index: Mapping[str, int]) -> Array:
        """Each word's place in a vocabulary, or -1."""
        return np.array([index.get(word, -1) for word in self.spellings], np.int32)[self.codes]


class WordReader:
    def __init__(self, reader: Reader, max_tokens: int | None) -> None:
        self._reader, self._max_tokens = reader, max_tokens

    def read(self, texts: Sequence[str]) -> WordSequence:
        tokens = tokenize(texts)
        spellings, codes, notes, firsts, lasts = self._reader.words(texts, tokens)
        if self._max_tokens:
            early = firsts - tokens.bounds[notes] < self._max_tokens
            codes, notes, firsts, lasts = codes[early], notes[early], firsts[early], lasts[early]
        # A word is denied only if all of it is, so that a cue inside a term, as in 四肢无力, is no cue.
        assertions = self._reader.assertions(tokens)
        asserted = assertions[firsts] * (assertions[firsts] == assertions[lasts])
        asserted[~np.isin(asserted, list(_PREFIXES))] = 0
        kinds, codes = np.unique(codes * len(ASSERTIONS) + asserted, return_inverse=True)
        pairs = (divmod(kind, len(ASSERTIONS)) for kind in kinds.tolist())
        spellings = [_PREFIXES.get(assertion, "") + spellings[code] for code, assertion in pairs]
        return WordSequence(spellings, codes, notes, tokens.starts[firsts], tokens.ends[lasts])

    def terms(self, texts: Sequence[str]) -> list[set[str]]:
        """Each note's symptoms, diseases, drugs and treatments."""
        return [
            {term for entity in entities if entity.type in _TERM_TYPES for term in _wordings(entity)}
            for entities in self._reader.entities(texts)
        ]

    def phrases(self, texts: Sequence[str]) -> list[set[str]]:
        """Each note's short runs of words between stop words, fillers and punctuation, as in RAKE."""
        found: list[set[str]] = [set() for _ in texts]
        spellings, codes, notes, starts, ends = self.read(texts)
        prefixes = np.array(list(map(assertion_prefix, spellings)), object)[codes]
        plain = ~are_fillers(spellings, self.medical_scores(spellings))[codes]
        spaced = np.array(
            [texts[note][end : end + 1] == " " for note, end in zip(notes, ends, strict=True)], bool
        )
        joined = (
            (starts[1:] == (ends + spaced)[:-1]) & (notes[1:] == notes[:-1]) & (prefixes[1:] == prefixes[:-1])
        )
        edges = np.diff(np.pad(joined & plain[1:] & plain[:-1], 1).astype(int))
        for first, last in zip(np.flatnonzero(edges > 0), np.flatnonzero(edges < 0), strict=True):
            if last - first < _LONGEST_PHRASE:
                found[notes[first]].add(
                    prefixes[first] + folded(texts[notes[first]][starts[first] : ends[last]])
                )
        return found

    def medical_scores(self, words: Sequence[str]) -> Array:
        """1 for a term of the lexicon, a half for a word in a longer term, and 0 for the rest."""
        terms = {term.lower() for term in self._reader.terms}
        parts = {word for term in terms for word in term.replace("-", " ").split()}
        return np.array([((word in terms) + (word in parts)) / 2 for word in words])


def _wordings(entity: Entity) -> list[str]:
    """It whole, and without the qualifiers at its ends: "progressive memory decline" and "memory decline"."""
    core: list[Part | Entity] = [part for part in entity.parts if part.type != "feature"] or [entity]
    bare = entity.text[
        min(part.start for part in core) - entity.start : max(part.end for part in core) - entity.start
    ]
    prefix = _PREFIXES.get(ASSERTIONS.index(entity.assertion), "")
    return [prefix + " ".join(folded(text).split()) for text in (entity.text, bare) if len(text) > 1]


def assertion_prefix(term: str) -> str:
    return next((prefix for prefix in _PREFIXES.values() if term.startswith(prefix)), "")


def chunks(texts: Sequence[str]) -> Iterator[slice]:
    """Runs of notes small enough to tokenize at once. No notes are one empty run."""
    first = size = 0
    for row, text in enumerate(texts):
        if size > _CHARACTERS_AT_ONCE:
            yield slice(first, row)
            first, size = row, 0
        size += len(text)
    yield slice(first, len(texts))
