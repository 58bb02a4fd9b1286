"""What all PyTorch code needs: a device, repeatable randomness, and weights as saved tensors."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

_drawing = threading.RLock()


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def seeded(*seeds: int) -> Iterator[np.random.Generator]:
    """Seed PyTorch inside the block only, and give a NumPy generator. Pass the seed and, say, the stage.

    PyTorch has one generator for the whole process, so threads take turns here.
    """
    random = np.random.default_rng([seed % 2**64 for seed in seeds])
    with _drawing, torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(int(random.integers(2**63)))
        yield random


@contextmanager
def flushed_denormals() -> Iterator[None]:
    """Treat tiny floats as zero while training. Decaying gradients otherwise slow a CPU several times."""
    already = not torch.tensor(1e-40).mul(1.5).item()
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(already)
