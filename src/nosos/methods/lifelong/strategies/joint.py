"""The paper's Multi-Task: each stage trains on every note seen so far. The upper bound."""

import numpy as np

from nosos.methods.lifelong.learner import Lifelong
from nosos.methods.lifelong.loop import Lesson
from nosos.runtime.arrays import Array


class Joint(Lifelong):
    def syllabus(self, lesson: Lesson) -> Array:
        return np.arange(len(lesson.examples))

    def notes_to_keep(self, notes: int) -> int:
        return notes
