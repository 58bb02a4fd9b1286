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
from nosos.methods.closed_form.priors import PRIOR_SIGNALS, Priors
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
    names: list[str]  # of the signals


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
        rough = ridge + PHRASE_WEIGHT * phrase[..., phrases.EXCLUSIVE]
        rough += COSINE_WEIGHT * phrase[..., phrases.COSINE]
        rough += TITLE_WEIGHT * title[:, :count, titles.QUALITY]
        best = np.argpartition(-rough, min(CANDIDATES, count) - 1, axis=1)[:, :CANDIDATES]
        columns, cells = np.concatenate([best, codes], axis=1), best + count * np.arange(len(best))[:, None]

        def chosen(values: Array) -> Array:
            """From note by disease to note by candidate, with 0 for an unlearned code."""
            found = values.reshape(len(best) * count, -1).take(cells, axis=0)
            return np.moveaxis(np.pad(found, [(0, 0), (0, codes.shape[1]), (0, 0)]), 2, 0)

        own_titles = np.concatenate([title[np.arange(len(best))[:, None], best], title[:, count:]], axis=1)
        (own,), (ridge,), title = chosen(rough), chosen(ridge), np.moveaxis(own_titles, 2, 0)
        own[:, best.shape[1] :] = TITLE_WEIGHT * title[titles.QUALITY, :, best.shape[1] :]
        known = np.concatenate([priors.learned[:, best], priors.unlearned[:, priors.kinds[codes]]], axis=2)
        signals = _signals(own, ridge, chosen(phrase), title, known, np.diff(notes.vectors.bounds))
        exclusive = signals["exclusive phrase"]
        for name, families in zip(("parent", "category"), priors.families[:, columns], strict=True):
            families[columns < 0] = -1
            for signal, values in {"rough": own, "ridge": ridge, "phrase": exclusive}.items():
                signals[f"{name}'s best {signal}"] = _best_of_kin(values, families, len(priors.family_notes))
            signals[f"{name}'s notes"] = np.log1p(priors.family_notes[families])
        return Candidates(
            rough, columns, np.stack(np.broadcast_arrays(*signals.values()), axis=1), list(signals)
        )


def _signals(
    rough: Array, ridge: Array, phrase: Array, title: Array, known: Array, lengths: Array
) -> dict[str, Array]:
    """Each is note by candidate, or one column for all candidates. The network takes them in this order."""
    cosine, second = np.sqrt(phrase[phrases.COSINE]), -min(2, rough.shape[1])
    leading = {"rough": rough, "ridge": ridge, "cosine": cosine, "title": title[titles.QUALITY]}
    return {
        "ridge": ridge,
        "log ridge": np.log(np.maximum(ridge, 0) + 0.02),
        "strongest phrase": np.sqrt(phrase[phrases.STRONGEST]),
        "phrases' support": np.log(phrase[phrases.SUPPORT] + 1e-3),
        "exclusive phrase": phrase[phrases.EXCLUSIVE],
        "cosine": cosine,
        "title": title[titles.QUALITY],
        "title's coverage": title[titles.COVERAGE],
        "title's precision": title[titles.PRECISION],
        "title's lead": title[titles.LEAD],
        "title's weight": np.log1p(title[titles.WEIGHT]),
        "title's frequency": np.log1p(title[titles.FREQUENCY]),
        "title's clause": np.log1p(title[titles.CLAUSE]),
        "title's repeats": np.log1p(title[titles.REPEATS]),
        **dict(zip(PRIOR_SIGNALS, known, strict=True)),
        **{f"best {name}": values.max(axis=1, keepdims=True) for name, values in leading.items()},
        "rank": np.log1p(np.argsort(np.argsort(-rough, axis=1), axis=1), dtype=np.float32),
        "note's length": np.log1p(lengths, dtype=np.float32)[:, None],
        "total ridge": np.maximum(ridge, 0).sum(axis=1, keepdims=True),
        "second rough": np.partition(rough, second, axis=1)[:, [second]],
    }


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
