"""The model that is being served, which follows its file."""

import secrets
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from nosos.methods.topics.knowledge import HasTopics, knowledge_of
from nosos.model import Model, load, model_of, snapshot_of
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records
from nosos.runtime import store
from nosos.runtime.compiled import always_compile
from nosos.runtime.errors import NososError
from nosos.server import examples

POLL_SECONDS = 0.2


class Served:
    """A model that is wholly in memory, and what the routes tell of it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.version = secrets.token_hex(8)
        self.fields = snapshot_of(model).predictor().fields

    @classmethod
    def load(cls, path: Path) -> Self:
        # Reading every tensor now checks them all, and lets go of a file that may be written over.
        model = load(path, whole=True)
        _warm_up(model)
        return cls(model)

    @cached_property
    def facts(self) -> dict[str, Any]:
        facts, predictor = _without_paths(self.model.info()), snapshot_of(self.model).predictor()
        if predictor.codes is not None:
            names = {label: predictor.names[column] for column, label in enumerate(predictor.labels)}
            for disease in facts["diseases"]:
                disease.update(code=names[disease["label"]].code, title=names[disease["label"]].title)
        return {**facts, "has_topics": isinstance(self.model.learner, HasTopics)}

    @cached_property
    def topics(self) -> dict[str, Any]:
        return knowledge_of(self.model).as_json()

    @cached_property
    def examples(self) -> list[str]:
        return examples.suitable_examples(self.model)


class Follower:
    """A request takes `served` once, so a swap never shows it two models."""

    def __init__(self, path: Path, say: Callable[[str], None]) -> None:
        self._path, self._say = path, say
        self._tried = self._seen = _version(path)
        self.served = Served.load(path)
        self.up_to_date = True
        self._swapping = threading.Lock()

    def check(self) -> None:
        """Move to a changed file once it has stood still since the last check, as a copy takes time."""
        with self._swapping:
            before, self._seen = self._seen, _version(self._path)
            if self._seen == before and self._seen != self._tried:
                self._reload()

    def change(self, change: Callable[[Snapshot], Snapshot]) -> None:
        """Change the model in the file, in turn with its other writers, then save it and serve it."""
        with store.locked(self._path), self._swapping:
            self._seen = _version(self._path)
            if self._seen != self._tried:
                self._reload()
            if not self.up_to_date:
                raise NososError(f"{self._path} cannot be used, and is left as it is.")
            if (changed := change(before := snapshot_of(self.served.model))) is not before:
                served = Served(model_of(changed))
                served.model.diagnose(examples.NOTES[0])  # solves it, so that no request has to
                served.model.save(self._path)
                self._tried = self._seen = _version(self._path)
                self.served = served

    def _reload(self) -> None:
        self._tried = self._seen
        try:
            self.served = Served.load(self._path)
        except Exception as error:
            self.up_to_date = False
            cause = str(error)
            if not isinstance(error, NososError | OSError):  # its message could quote what the model holds
                traceback.print_tb(error.__traceback__)
                cause = type(error).__name__
            self._say(f"Still serving the earlier model, since {self._path} cannot be used: {cause}")
        else:
            self.up_to_date = True
            self._say(f"Now serving the new {self._path}.")

    @contextmanager
    def following(self) -> Iterator[None]:
        stopped = threading.Event()

        def follow() -> None:
            while not stopped.wait(POLL_SECONDS):
                self.check()

        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            stopped.set()


def _version(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _warm_up(model: Model) -> None:
    """Build and compile all that a request could need, so that none has to wait for it."""
    always_compile()
    model.diagnose(examples.NOTES, explain=True)
    # `diagnose` explains nothing if the model knows neither language.
    model.learner.explain(Records(examples.NOTES[:1]), [0])


def _without_paths(info: dict[str, Any]) -> dict[str, Any]:
    """A file's name can be a patient's, and a folder's tells of the machine."""
    stages = [{name: value for name, value in stage.items() if name != "files"} for stage in info["stages"]]
    settings = {
        name: Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
        for name, value in info["settings"].items()
    }
    return {**info, "stages": stages, "settings": settings}
