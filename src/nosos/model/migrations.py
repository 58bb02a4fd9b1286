"""From the state in a file of an earlier format to today's. No tensor is read before it is needed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_128_hexdigest

from nosos.methods import METHODS
from nosos.methods.closed_form import migration
from nosos.methods.lifelong import migration as lifelong_migration
from nosos.model.inference.novelty import FEWEST_SUMMARISED
from nosos.notes.labels import folded_label
from nosos.runtime import store
from nosos.runtime.arrays import Array, Lazy, State, as_tensor


def read_state(path: Path) -> State:
    state = store.read(path)
    try:
        for step in _STEPS[state.facts["format"] - 1 :]:
            state = step(state)
    except (KeyError, TypeError, ValueError):
        raise store.damaged(path) from None
    return state


def _from_format_1(old: State) -> State:
    spellings, settings = old.facts["spellings"], old.facts["settings"]
    # Format 1 has no checksum over its header, but it holds each label twice.
    if not all(
        folded_label(label).replace(".", "").startswith(key.replace(".", ""))
        for key, label in spellings.items()
    ):
        raise ValueError("a label differs from its key")
    parts = {name: old.part(name) for name in ("sections", "reader", "learner") if name in old.facts}
    if "learner" in parts and old.facts["method"] == "closed-form":
        parts["learner"] = migration.from_format_1(parts["learner"])
    elif "learner" in parts and METHODS[old.facts["method"]].startswith("lifelong."):
        parts["learner"] = lifelong_migration.from_format_1(parts["learner"])
        settings = lifelong_migration.FORMAT_1_SETTINGS | settings
    labels = State({"spellings": spellings, "renamed": {}, "level": None})
    state = State.of(
        **parts, labels=labels, other_rules=State(), history=_history(old.part("ledger"), list(spellings))
    )
    facts = {name: old.facts[name] for name in ("method", "calibration")}
    # Cells were never split, so a model that has learned such a label goes on reading its files that way.
    unsplit = any(mark in label for label in spellings.values() for mark in "|;；\n")
    facts |= {
        "settings": settings,
        "export": "diagnosing" if old.facts["exported"] else None,
        "reading": {"markup": False} | ({"separator": "none"} if unsplit else {}),
    }
    return State(facts | state.facts, state.tensors)


def _history(ledger: State, diseases: list[str]) -> State:
    stages = ledger.facts["stages"]
    rows = sum(sum(stage["notes"].values()) for stage in stages if stage["lots"])
    columns: dict[str, Callable[[], Array]] = {"diagnoses": lambda: as_tensor([[name] for name in diseases])}
    if rows:
        names = {"text": "notes", "labels": "diseases", "source": "lots"}
        columns |= {new: partial(ledger.tensors.__getitem__, old) for new, old in names.items()}
        columns["salted"] = lambda: np.ones(rows, bool)
    none = State({"rows": 0}, {"diagnoses": as_tensor([])})
    tables = State.of(records=State({"rows": rows}, Lazy(columns)), withdrawn=none)
    tensors = Lazy.of(tables.tensors) | {"stages": lambda: as_tensor(list(map(_stage, stages)))}
    return State({"forgotten": 0, "salts": diseases, **tables.facts}, Lazy(tensors))


def _stage(stage: dict[str, Any]) -> dict[str, Any]:
    """Its version may leave the hospital, so it takes only a few bits of each file's digest."""
    identity = [stage["date"], [source >> 40 for source, _ in stage["lots"]]]
    first, now = (xxh3_128_hexdigest(as_tensor(part).data) for part in (identity, [identity, stage["notes"]]))
    return {
        "date": stage["date"],
        "files": stage["lots"],
        "notes": sum(stage["notes"].values()),
        "diseases": stage["notes"],
        "versions": {first: now},
        "summary": {"with_terms": stage["lexicon_share"]}
        if sum(stage["notes"].values()) >= FEWEST_SUMMARISED
        else None,
    }


_STEPS = (_from_format_1,)
