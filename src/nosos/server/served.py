"""The model that is being served, which follows its file."""

import json
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from nosos.entities.mentions import names_a_term
from nosos.methods.topics.knowledge import HasTopics, knowledge_of
from nosos.model import Model, load
from nosos.notes.batch import Records
from nosos.runtime.compiled import always_compile
from nosos.runtime.errors import NososError

PAGE = Path(__file__).with_name("page")
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Served:
    """A model that is wholly in memory and has shown that it can answer."""

    model: Model
    facts: dict[str, Any]
    topics: dict[str, Any] | None

    @classmethod
    def load(cls, path: Path) -> Self:
        # Reading every tensor now checks them all, and lets go of a file that may be written over.
        model = load(path, whole=True)
        _warm_up(model)
        topics = knowledge_of(model).as_json() if isinstance(model.learner, HasTopics) else None
        return cls(model, {**_without_paths(model.info()), "has_topics": topics is not None}, topics)


class Follower:
    """A request takes `served` once, so a swap never shows it two models."""

    def __init__(self, path: Path, say: Callable[[str], None]) -> None:
        self._path, self._say = path, say
        self._tried = self._seen = _version(path)
        self.served = Served.load(path)
        self.up_to_date = True

    def check(self) -> None:
        """Move to a changed file once it has stood still since the last check, as a copy takes time."""
        before, self._seen = self._seen, _version(self._path)
        if self._seen != before or self._seen == self._tried:
            return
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
    examples = json.loads((PAGE / "examples.json").read_bytes())
    for note in (notes[0] for notes in examples.values()):
        model.diagnose(note, explain=True)
        model.learner.explain(
            Records([note]), [0]
        )  # which `diagnose` skips if the model does not know the language
        names_a_term(model.reader, [note])


def _without_paths(info: dict[str, Any]) -> dict[str, Any]:
    """A file's name can be a patient's, and a folder's tells of the machine."""
    stages = [{name: value for name, value in stage.items() if name != "files"} for stage in info["stages"]]
    settings = {
        name: Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
        for name, value in info["settings"].items()
    }
    return {**info, "stages": stages, "settings": settings}
