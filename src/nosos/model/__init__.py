"""What users hold: a model, its account of what it has learned, and its answers."""

from nosos.model.model import Model, model_of, snapshot_of
from nosos.model.opening import editing, load, merge

__all__ = ["Model", "editing", "load", "merge", "model_of", "snapshot_of"]
