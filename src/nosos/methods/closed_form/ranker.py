"""Probabilities for several diagnoses a note, for rare diseases and for codes with no note.

Each note's likeliest candidates are described by signals that mean the same in any language and any code
system. One small fixed network turns those into log odds; benchmarks/ranker.py trains it.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nosos.methods.closed_form import phrases, titles
from nosos.methods.closed_form.phrases import Phrases
from nosos.methods.closed_form.priors import Priors
from nosos.methods.closed_form.reading import Features
from nosos.methods.closed_form.titles import Titles
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel_of

NETWORK = Path(__file__).with_name("ranker.json")
CANDIDATES = 100  # learned diseases a note
# Beside the ridge score, in the rough score that chooses candidates.
PHRASE_WEIGHT, TITLE_WEIGHT, COSINE_WEIGHT = 0.7, 0.5, 0.3


class Candidates(NamedTuple):
    rough: Array  # note by learned disease
    columns: Array  # note by candidate: the learned ones, then the unlearned codes or -1
    signals: Array  # note by signal by candidate


@dataclass(frozen=True)
class Ranker:
    phrases: Phrases
    titles: Titles
    priors: Priors

    def candidates(self, notes: Features, rows: Array, scores: Array) -> Candidates:
        """`rows` are those of the notes' features in the weights, and `scores` are the ridge regression's."""
        priors, count = self.priors, self.priors.learned.shape[1]
        phrase = self.phrases.signals(notes.vectors, rows, count)
        title, codes = self.titles.signals(notes, count)
        ridge = np.zeros((len(scores), count), np.float32)
        ridge[:, priors.ridge] = scores
        rough = (
            ridge
            + PHRASE_WEIGHT * phrase[..., phrases.EXCLUSIVE]
            + COSINE_WEIGHT * phrase[..., phrases.COSINE]
        )
        rough += TITLE_WEIGHT * title[:, :count, titles.QUALITY]
        best = np.argpartition(-rough, min(CANDIDATES, count) - 1, axis=1)[:, :CANDIDATES]
        columns, note = np.concatenate([best, codes], axis=1), np.arange(len(best))[:, None]

        def of_learned(values: Array) -> Array:
            return np.pad(values[note, best], [(0, 0), (0, codes.shape[1]), (0, 0)][: values.ndim])

        ridge, (strongest, support, exclusive, cosine) = (
            of_learned(ridge),
            np.moveaxis(of_learned(phrase), 2, 0),
        )
        title = np.moveaxis(np.concatenate([title[note, best], title[:, count:]], axis=1), 2, 0)
        own = np.concatenate(
            [rough[note, best], TITLE_WEIGHT * title[titles.QUALITY, :, best.shape[1] :]], axis=1
        )
        leading = (own, ridge, np.sqrt(cosine), title[titles.QUALITY])
        signals = [
            *(ridge, np.log(np.maximum(ridge, 0) + 0.02)),
            *(np.sqrt(strongest), np.log(support + 1e-3), exclusive, np.sqrt(cosine)),
            *title[[titles.QUALITY, titles.COVERAGE, titles.PRECISION, titles.LEAD]],
            *np.log1p(title[[titles.WEIGHT, titles.FREQUENCY, titles.CLAUSE, titles.REPEATS]]),
            *np.concatenate([priors.learned[:, best], priors.unlearned[:, priors.kinds[codes]]], axis=2),
            *(values.max(axis=1, keepdims=True) for values in leading),
            np.log1p(np.argsort(np.argsort(-own, axis=1), axis=1), dtype=np.float32),
            np.log1p(np.diff(notes.vectors.bounds), dtype=np.float32)[:, None],
            np.maximum(ridge, 0).sum(axis=1, keepdims=True),
            np.partition(own, -min(2, own.shape[1]), axis=1)[:, [-min(2, own.shape[1])]],
        ]
        for families in np.where(columns >= 0, priors.families[:, columns], -1):
            signals += [
                _best_of_kin(values, families, len(priors.family_notes)) for values in (own, ridge, exclusive)
            ]
            signals.append(np.log1p(priors.family_notes[families]))
        return Candidates(rough, columns, np.stack(np.broadcast_arrays(*signals), axis=1))


def log_odds(signals: Array, network: list[tuple[Array, Array]] | None = None) -> Array:
    """Note by candidate. Each note is a matrix product of its own, so it does not depend on the others."""
    *hidden, (weights, bias) = network or _network()
    for layer, biases in hidden:
        signals = layer @ signals
        signals += biases[:, None]
        np.maximum(signals, 0, out=signals)
    found: Array = (weights @ signals)[:, 0] + bias
    return found


@cache
def _network() -> list[tuple[Array, Array]]:
    layers = json.loads(NETWORK.read_bytes())
    return [(np.array(weights, np.float32), np.array(biases, np.float32)) for weights, biases in layers]


@kernel_of(lambda values, *_: values.size)
def _best_of_kin(values: Array, families: Array, count: int) -> Array:
    """For each candidate, the highest value among the other candidates of its family."""
    found, best, second = np.zeros_like(values), np.zeros(count, np.float32), np.zeros(count, np.float32)
    for note in range(len(values)):
        for place, family in enumerate(families[note]):
            if family >= 0:
                second[family] = max(second[family], min(best[family], values[note, place]))
                best[family] = max(best[family], values[note, place])
        for place, family in enumerate(families[note]):
            if family >= 0:
                found[note, place] = second[family] if values[note, place] == best[family] else best[family]
        for family in families[note]:
            best[family] = second[family] = 0
    return found
