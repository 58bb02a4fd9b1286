"""A lifelong learner's state, from earlier file formats."""

import numpy as np

from nosos.methods.lifelong import schema
from nosos.runtime.arrays import Lazy, State

FORMAT_1_SETTINGS = {"entity_gradients": False}


def from_format_1(old: State) -> State:
    """Its classifier had no bias."""
    bias = {f"encoder.network.{schema.BIAS}": np.zeros(len(old.facts["diseases"]), np.float32)}
    return State(old.facts, Lazy(Lazy.of(old.tensors) | Lazy.of(bias)))
