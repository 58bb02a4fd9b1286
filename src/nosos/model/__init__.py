"""What users hold: a model, its account of what it has learned, and its answers."""

from nosos.model.merging import merge
from nosos.model.model import Model
from nosos.model.opening import editing, load

__all__ = ["Model", "editing", "load", "merge"]
