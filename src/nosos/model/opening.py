"""Open a model's file, to read it or to change it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nosos.codes import CodeTable, open_codes
from nosos.methods import DEFAULT_METHOD
from nosos.model.migrations import read_state
from nosos.model.model import Location, Model, model_of, snapshot_of
from nosos.model.settings import parse_settings
from nosos.model.training import merging
from nosos.model.training.snapshot import Snapshot
from nosos.runtime import store
from nosos.runtime.arrays import State
from nosos.runtime.errors import NososError


def load(path: Location, *, whole: bool = False, **choices: Any) -> Model:
    """The model at `path`. Tensors are read when first needed, or at once if `whole`.

    Any `choices`, which are arguments of `Model`, must be those that it was made with.
    """
    state = read_state(Path(path))
    snapshot = Snapshot.restore(State(state.facts, dict(state.tensors)) if whole else state)
    _confirm(snapshot, **choices)
    return model_of(snapshot)


def merge(models: Iterable[Model], names: Sequence[str] | None = None) -> Model:
    """The model that would have learned all their notes. `names` are for error messages."""
    return model_of(merging.merge(map(snapshot_of, models), names))


def _confirm(
    snapshot: Snapshot,
    method: str | None = None,
    sections: str | None = None,
    lexicon: Location | None = None,
    tagger: Location | None = None,
    codes: Location | None = None,
    level: int | None = None,
    **settings: Any,
) -> None:
    given = {name: value for name, value in {"method": method, "sections": sections}.items() if value}
    if method in (None, snapshot.method):
        given |= parse_settings(snapshot.method, settings)
    mend = "Leave that out, or start a new model."
    for name, value in given.items():
        if value != (own := snapshot.choices[name]):
            raise NososError(f"The model was made with {name} {own}, not {value}. {mend}")
    if level not in (None, snapshot.labels.level):
        raise NososError(f"The model was made with level {snapshot.labels.level}, not {level}. {mend}")
    if codes is not None and not _is_table(codes, snapshot.labels.codes):
        raise NososError(f"The model was not made with that code table. {mend}")
    if not snapshot.reader.holds(lexicon, tagger):
        raise NososError(f"The model was made with another lexicon or tagger. {mend}")


def _is_table(codes: Location, table: CodeTable | None) -> bool:
    """A built-in table is known by its name, since a later edition of it may be installed."""
    return table is not None and (
        (codes == table.name and not Path(codes).exists()) or open_codes(codes) == table
    )


@contextmanager
def editing(
    path: Location, method: str | None = None, *, create: bool = True, **choices: Any
) -> Iterator[Model]:
    """The model at `path`, or a new one, saved if the block changes it. Other writers wait their turn."""
    path, choices = Path(path), {name: value for name, value in choices.items() if value is not None}
    with store.locked(path):
        if path.exists() or not create:
            model = load(path, method=method, **choices)
        else:
            model = Model(method or DEFAULT_METHOD, **choices)
        before = snapshot_of(model)
        yield model
        if snapshot_of(model) is not before:
            model.save(path)
