"""Fine-tuning: each stage trains on its own notes alone. The lower bound."""

from nosos.methods.lifelong.learner import Lifelong


class Finetune(Lifelong):
    """The loop with nothing against forgetting."""
