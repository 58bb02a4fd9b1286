"""Long work reports here, and whoever is watching, such as the command line, draws it."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")


class Watcher(Protocol):
    def start(self, description: str, total: int | None) -> int: ...
    def advance(self, task: int, amount: int) -> None: ...
    def finish(self, task: int) -> None: ...


watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def track(
    items: Iterable[T], description: str, total: int | None = None, size: Callable[[T], int] = lambda _: 1
) -> Iterator[T]:
    """Yield the items. Each counts `size(item)` toward the total."""
    if (current := watcher.get()) is None:
        yield from items
        return
    task = current.start(description, len(items) if total is None and isinstance(items, Sized) else total)
    try:
        for item in items:
            yield item
            current.advance(task, size(item))
    finally:
        current.finish(task)
