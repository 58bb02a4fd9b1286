"""Suggests diagnoses from clinical notes, and keeps learning without forgetting."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nosos.analysis.evaluate import evaluate
    from nosos.analysis.profile import profile
    from nosos.analysis.topics import mixtures, topics
    from nosos.analysis.validate import validate, worklist
    from nosos.analysis.watch import learn_cluster, watch
    from nosos.entities.search import find_entities
    from nosos.model import Model, editing, load, merge
    from nosos.notes import open_notes, read_notes
    from nosos.runtime.errors import NososError

__version__ = "0.2.0"
__all__ = [
    "Model",
    "NososError",
    "editing",
    "evaluate",
    "find_entities",
    "learn_cluster",
    "load",
    "merge",
    "mixtures",
    "open_notes",
    "profile",
    "read_notes",
    "topics",
    "validate",
    "watch",
    "worklist",
]

_HOMES = {
    "Model": "model",
    "NososError": "runtime.errors",
    "editing": "model",
    "evaluate": "analysis.evaluate",
    "find_entities": "entities.search",
    "learn_cluster": "analysis.watch",
    "load": "model",
    "merge": "model",
    "mixtures": "analysis.topics",
    "open_notes": "notes",
    "profile": "analysis.profile",
    "read_notes": "notes",
    "topics": "analysis.topics",
    "validate": "analysis.validate",
    "worklist": "analysis.validate",
    "watch": "analysis.watch",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `import nosos` loads nothing heavy."""
    if name == "sklearn":
        return import_module("nosos.sklearn")
    if name not in _HOMES:
        raise AttributeError(f"module 'nosos' has no attribute {name!r}")
    return getattr(import_module(f"nosos.{_HOMES[name]}"), name)
