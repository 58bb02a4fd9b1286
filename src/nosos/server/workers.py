"""Where a model's work is done: on threads, so that the event loop is always free to answer."""

import asyncio
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Generic, TypeVar

from starlette.exceptions import HTTPException

T = TypeVar("T")
R = TypeVar("R")

# Each class of size has a queue and a thread of its own, so no request waits behind a much larger one.
# More threads would gain nothing, as they would take turns in the interpreter.
SIZE_CLASSES = (30_000, 300_000)  # characters, at most; the last class is all that is larger
MOST_QUEUED = 300_000_000  # characters in one queue, which bounds memory


class _Queue:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._queued = 0

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        if size and self._queued > MOST_QUEUED:
            raise HTTPException(503, "Too many requests are waiting. Try again.", {"Retry-After": "5"})
        self._queued += size
        try:
            yield
        finally:
            self._queued -= size

    async def run(self, work: Callable[[], R], size: int = 0) -> R:
        with self.holding(size):
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)


class Workers:
    def __init__(self) -> None:
        self._queues = [_Queue() for _ in range(len(SIZE_CLASSES) + 1)]

    async def run(self, work: Callable[[], R], size: int) -> R:
        return await self._queues[bisect_left(SIZE_CLASSES, size)].run(work, size)


class Batches(Generic[T, R]):
    """Items that arrive during one call of `work` share the next, which gives each a result or an error."""

    def __init__(self, work: Callable[[list[T]], Sequence[R | Exception]], pause_seconds: float = 0) -> None:
        self._work, self._pause_seconds, self._queue = work, pause_seconds, _Queue()
        self._waiting: list[tuple[T, asyncio.Future[R]]] = []
        self._working: asyncio.Task[None] | None = None

    async def submit(self, item: T, size: int = 0) -> R:
        with self._queue.holding(size):
            self._waiting.append((item, answer := asyncio.Future[R]()))
            if self._working is None or self._working.done():
                self._working = asyncio.create_task(self._work_off())
            return await answer

    async def _work_off(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            try:
                results = await self._queue.run(partial(self._work, [item for item, _ in batch]))
            except Exception as error:
                results = [error] * len(batch)
            for (_, answer), result in zip(batch, results, strict=True):
                if answer.cancelled():
                    continue
                if isinstance(result, Exception):
                    answer.set_exception(result)
                else:
                    answer.set_result(result)
            await asyncio.sleep(self._pause_seconds)
