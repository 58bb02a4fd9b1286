"""The paper's Multi-Task: each stage trains on every note seen so far. The upper bound."""

import numpy as np

from nosos.methods.lifelong.learner import Lifelong
from nosos.methods.lifelong.loop import StageData
from nosos.methods.lifelong.settings import RefitSettings
from nosos.runtime.arrays import Array


class Joint(Lifelong):
    Settings = RefitSettings

    def epoch_examples(self, data: StageData) -> Array:
        return np.arange(len(data.examples))

    def notes_to_keep(self, notes: int) -> int:
        return notes
