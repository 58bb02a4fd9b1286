"""The default learner's state, from earlier file formats."""

from dataclasses import asdict
from functools import cache, partial

import numpy as np

from nosos.methods.closed_form import schema
from nosos.methods.closed_form.batch_sums import ALL_NOTES
from nosos.methods.closed_form.constants import Constants
from nosos.methods.closed_form.expected_fit import low_fit, rough_low_fit
from nosos.methods.closed_form.sparse_sums import Cells, SparseSums
from nosos.methods.closed_form.sums import Sums
from nosos.methods.closed_form.table import Table
from nosos.methods.closed_form.weights import Weights
from nosos.runtime.arrays import Array, Lazy, State
from nosos.text.features import GRID

_FORMAT_1_CONSTANTS = Constants(
    ridge=0.6,
    variance_share=0.75,
    lean_to_rare=0.1,
    bayes_weight=0.15,
    bayes_smoothing=0.005,
    rarity_power=0.6,
    least_importance=0.07,
    entropy_share=1,
    pair_importance=0.5,
    ridge_diseases=5000,
    small_cells=1 << 50,
    most_cells=1 << 50,
    significant_bits=24,
    rare_lift=0,
    centring=0,
    floor=0.05,
    sharpness=(-2.577, 0.289, 2.425, 0, 0, 0, 0),
    low_fit=(-0.06, 0.4, 0.64, 0.46),
)


def from_format_1(old: State) -> State:
    """Exact, and lazy: the sums are read only if they are asked for."""
    weights, names = (
        Lazy.of(old.part("weights").tensors),
        zip(schema.WEIGHTS, schema.FORMAT_1_WEIGHTS, strict=True),
    )
    parts = {"weights": State({}, Lazy({new: weights[name] for new, name in names}))}
    shape = (_FORMAT_1_CONSTANTS.centring, _FORMAT_1_CONSTANTS.floor)
    curve = (
        lambda: np.append(weights[schema.FORMAT_1_SHARPNESS](), shape),
        lambda: np.zeros(len(old.facts["diseases"])),
    )
    parts["curve"] = State({}, Lazy(dict(zip(schema.CURVE, curve, strict=True))))
    parts["fit"] = State({}, Lazy({schema.LOW_FIT: lambda: np.array([_low_fit(old, parts["weights"])])}))
    if "sums" in old.facts:
        sums = cache(lambda: _sums(old.part("sums")).state())

        def tensor(name: str) -> Array:
            return sums().tensors[name]

        parts["sums"] = State({}, Lazy({name: partial(tensor, name) for name in schema.SUMS}))
    state = State.of(**parts)
    facts = {
        "diseases": old.facts["diseases"],
        "encoder": old.facts["encoder"],
        "several": False,
        "field_names": [],
        "codes": None,
        "constants": asdict(_FORMAT_1_CONSTANTS),
    }
    return State(state.facts | facts, state.tensors)


def _low_fit(old: State, saved: State) -> float:
    weights = Weights.restore(saved)
    if "sums" not in old.facts:
        return rough_low_fit(weights.own_scores)
    notes, keys, totals = (old.part("sums").tensors[name] for name in schema.FORMAT_1_SUMS[:3])
    features, diseases = np.divmod(keys, 1 << schema.FORMAT_1_DISEASE_BITS)
    rows = np.cumsum(np.diff(features, prepend=-1) > 0) - 1
    frequency, squares = np.bincount(rows, totals[:, 0]), np.bincount(rows, totals[:, 2]) / GRID**2
    cells = (rows, diseases, totals[:, 0], totals[:, 1] / GRID)
    table = Table(notes.astype(float), weights.features, frequency, squares, *cells)
    return low_fit(table, weights, _FORMAT_1_CONSTANTS.low_fit)


def _sums(old: State) -> Sums:
    """With one diagnosis a note, a feature's totals over all notes are the sums of each disease's."""
    notes, keys, totals, gram, encoded, encoded_gram = (old.tensors[name] for name in schema.FORMAT_1_SUMS)
    features, diseases = np.divmod(keys, 1 << schema.FORMAT_1_DISEASE_BITS)
    cells = Cells.gathered(
        np.tile(features, 2),
        np.append(diseases + 1, np.full(len(keys), ALL_NOTES)),
        np.tile(totals[:, 0], 2),
        np.append(totals[:, 1], totals[:, 2]),
    )
    return Sums(
        diseases=old.facts["diseases"],
        note_count=int(notes.sum()),
        notes=notes,
        features=SparseSums.of([cells]),
        together=SparseSums(),
        values=[],
        value_names={},
        fields=SparseSums(),
        gram=gram,
        encoded=encoded,
        encoded_gram=encoded_gram,
    )
