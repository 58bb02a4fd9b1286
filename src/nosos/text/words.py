"""Words that a person can read, for topic models. Chinese is segmented, with medical terms kept whole."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nosos.runtime.arrays import Array
from nosos.text.characters import HAN, WORD, fold
from nosos.text.phrases import Matches, Phrases
from nosos.text.tokens import Tokens, chain_keys


class Words(NamedTuple):
    """Word `i` is `spellings[codes[i]]`. It is in note `notes[i]`, from token `firsts[i]` to `lasts[i]`."""

    spellings: list[str]
    codes: Array
    notes: Array
    firsts: Array
    lasts: Array


class Segmenter:
    def __init__(self, terms: Callable[[], Iterable[str]], longest_wins: bool = False) -> None:
        """`terms` is called only once Chinese is met."""
        self._all_terms, self._longest_wins = terms, longest_wins

    @cached_property
    def _terms(self) -> Phrases:
        return Phrases([term for term in self._all_terms() if len(term) > 1 and not term.isascii()])

    def words(self, texts: Sequence[str], tokens: Tokens) -> Words:
        """The folded words, less numbers, lone letters and stop words."""
        firsts = np.flatnonzero(self._word_starts(tokens))
        lasts = np.append(firsts, len(tokens.keys))[1:] - 1
        places = np.arange(len(tokens.keys)) - np.repeat(firsts, lasts - firsts + 1)
        keys = np.add.reduceat(chain_keys(chain_keys(tokens.keys, places), 0), firsts)  # type: ignore[arg-type]
        notes = np.searchsorted(tokens.bounds, firsts, "right") - 1
        _, examples, codes = np.unique(keys, return_index=True, return_inverse=True)
        spans = zip(
            notes[examples], tokens.starts[firsts[examples]], tokens.ends[lasts[examples]], strict=True
        )
        spellings = [_spelling(texts[note][start:end]) for note, start, end in spans]
        kinds = tokens.kinds[firsts[examples]]
        wanted = (kinds == HAN) | ((kinds == WORD) & np.array([len(word) > 1 for word in spellings], bool))
        kept = (wanted & np.array([word not in stop_words() for word in spellings], bool))[codes]
        return Words(spellings, codes[kept], notes[kept], firsts[kept], lasts[kept])

    def _word_starts(self, tokens: Tokens) -> Array:
        han = tokens.kinds == HAN
        if not han.any():
            return np.ones(len(han), bool)
        starts = dictionary_starts(tokens, guess_new_words=True)
        terms = find_terms(self._terms, tokens, self._longest_wins)
        for first, stop in zip(terms.firsts.tolist(), terms.stops.tolist(), strict=True):
            if han[first:stop].any():
                starts[first:stop] = False
                starts[first] = starts[stop] = True
        return starts[:-1]


def find_terms(terms: Phrases, tokens: Tokens, longest_wins: bool) -> Matches:
    """The one choice among overlapping terms, which entities and words share."""
    if not longest_wins:
        return terms.find(tokens)
    return terms.cover(tokens, dictionary_starts(tokens, guess_new_words=False))


def dictionary_starts(tokens: Tokens, guess_new_words: bool) -> Array:
    """Whether each token, and the end, starts a word. Chinese is cut by jieba's dictionary."""
    han = tokens.kinds == HAN
    starts = np.append(~han, True)
    if han.any():
        import rjieba

        # One character a token, so that the segmenter's offsets are token numbers.
        line = np.where(han & (tokens.keys >> 21 == 0), tokens.keys, ord(" ")).astype("<u4").tobytes()
        notes = (
            line[4 * first : 4 * stop].decode("utf-32-le") for first, stop in pairwise(tokens.bounds.tolist())
        )
        lengths = [len(word) for note in notes for word in rjieba.cut(note, guess_new_words)]
        starts[np.cumsum([0, *lengths])] = True
    return starts


def _spelling(text: str) -> str:
    return text.lower() if text.isascii() else "".join(map(_readable, text))


@cache
def _readable(character: str) -> str:
    return fold(character) if character.isprintable() and not character.isspace() else ""


@cache
def stop_words() -> frozenset[str]:
    lines = files(__package__).joinpath("stop_words.txt").read_text("utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
