"""Suggests diagnoses from clinical notes, and keeps learning without forgetting."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nosos.entities.reader import find_entities
    from nosos.errors import NososError
    from nosos.model import Model, editing, load, merge
    from nosos.model.evaluation import evaluate
    from nosos.notes import open_notes, read_notes

__version__ = "0.1.0"
__all__ = [
    "Model",
    "NososError",
    "editing",
    "evaluate",
    "find_entities",
    "load",
    "merge",
    "open_notes",
    "read_notes",
]

_HOMES = {
    "Model": "model",
    "NososError": "errors",
    "editing": "model",
    "evaluate": "model.evaluation",
    "find_entities": "entities.reader",
    "load": "model",
    "merge": "model",
    "open_notes": "notes",
    "read_notes": "notes",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `import nosos` loads nothing heavy."""
    if name == "sklearn":
        return import_module("nosos.sklearn")
    if name not in _HOMES:
        raise AttributeError(f"module 'nosos' has no attribute {name!r}")
    return getattr(import_module(f"nosos.{_HOMES[name]}"), name)
