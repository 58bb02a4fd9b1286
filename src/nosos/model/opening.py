"""Open a model's file, to read it or to change it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nosos.methods import DEFAULT_METHOD
from nosos.model.model import Location, Model
from nosos.runtime import store


def load(path: Location) -> Model:
    return Model.restore(store.read(Path(path)))


@contextmanager
def editing(
    path: Location, method: str | None = None, *, create: bool = True, **choices: Any
) -> Iterator[Model]:
    """The model at `path`, or a new one, saved if the block changes it. Other writers wait their turn."""
    path, choices = Path(path), {name: value for name, value in choices.items() if value is not None}
    with store.locked(path):
        if path.exists() or not create:
            model = load(path)
            model.confirm(method, **choices)
        else:
            model = Model(method or DEFAULT_METHOD, **choices)
        learner, calibrated = model.learner, model.calibration
        yield model
        if model.learner is not learner or model.calibration is not calibrated:
            model.save(path)
