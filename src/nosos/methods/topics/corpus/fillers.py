"""Words that a model may diagnose by, but that would tell a reader nothing about a topic."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from nosos.runtime.arrays import Array

# A Chinese number, with its unit of time or age if it has one, as in 半年, 两个多月 and 余天.
_QUANTITY = re.compile(
    "[第近约每0-9零一二两三四五六七八九十百半几数好多余个]*(?:[年月日天周岁次号]|小时|分钟|星期|周岁)?[半多余前后来内份]*"
)


def are_fillers(words: Sequence[str], medical: Array) -> Array:
    """Quantities, listed words, and lone characters that are no medical term, whether denied or not."""
    plain = (word.rpartition(" ")[2] for word in words)
    listed = [word in _listed() or bool(_QUANTITY.fullmatch(word)) for word in plain]
    lone = np.array([len(word.rpartition(" ")[2]) == 1 for word in words], bool)
    return np.asarray(np.array(listed, bool) | (lone & (medical == 0)))


@cache
def _listed() -> frozenset[str]:
    lines = files(__package__).joinpath("fillers.txt").read_text("utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
