"""Results as pandas or Polars data frames."""

from typing import Any

from nosos.analysis.scores import main_score
from nosos.notes.frames import library_of, make_frame


def library_for(frame: bool | str, notes: Any = None) -> str:
    """The one that was asked for by name, or else that of the notes, or else Polars."""
    return frame if isinstance(frame, str) else library_of(notes) or "polars"


def as_frame(scores: dict[str, Any], library: str) -> Any:
    """A row for all notes, and one for each group."""
    names = [name for name in ("accuracy", "top3_accuracy", "map", "micro_f1") if name in scores]
    rows: list[dict[str, Any]] = [{"by": "all", "value": "all"} | scores]
    rows += [{"by": by} | group for by, groups in scores["groups"].items() for group in groups]
    columns = {name: [row[name] for row in rows] for name in ("by", "value", "notes", *names, "uncertain")}
    for side, end in enumerate(("low", "high")):
        columns[end] = [row["intervals"][main_score(scores)][side] for row in rows]
    tests = {"gap": 0.0, "p_value": 1.0, "beyond_chance": False}
    columns |= {name: [row.get(name, none) for row in rows] for name, none in tests.items()}
    return make_frame(columns, library)
