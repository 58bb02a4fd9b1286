"""Where a model's work is done: on threads, so that the event loop is always free to answer."""

import asyncio
from bisect import bisect_left
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

from nosos.model.inference.results import Result
from nosos.server.served import Follower

T = TypeVar("T")

# Each class of size has a queue and a thread of its own, so no request waits behind a much larger one.
# More threads would gain nothing, as they would take turns in the interpreter.
SIZE_CLASSES = (30_000, 300_000)  # characters, at most; the last class is all that is larger
MOST_QUEUED = 300_000_000  # characters in one queue, which bounds memory


class _Queue:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._queued = 0

    async def run(self, work: Callable[[], T], size: int = 0) -> T:
        if self._queued > MOST_QUEUED:
            raise HTTPException(503, "Too many large requests are waiting. Try again.", {"Retry-After": "5"})
        self._queued += size
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        finally:
            self._queued -= size


class Workers:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._queues = [_Queue() for _ in range(len(SIZE_CLASSES) + 1)]
        self._batches = _Queue()
        self._waiting: list[tuple[str, int, asyncio.Future[Result]]] = []
        self._batching: asyncio.Task[None] | None = None

    async def run(self, work: Callable[[], T], size: int) -> T:
        return await self._queues[bisect_left(SIZE_CLASSES, size)].run(work, size)

    async def diagnose_with_others(self, text: str, top: int) -> Result:
        """Most of a short note's cost is the call itself, so those that come during one share the next."""
        answer = asyncio.Future[Result]()
        self._waiting.append((text, top, answer))
        if self._batching is None or self._batching.done():
            self._batching = asyncio.create_task(self._answer_waiting())
        return await answer

    async def _answer_waiting(self) -> None:
        while self._waiting:
            texts, tops, answers = zip(*self._waiting, strict=True)
            self._waiting = []
            diagnose: Callable[..., Any] = self._follower.served.model.diagnose
            try:
                results: list[Result] = await self._batches.run(partial(diagnose, texts, max(tops)))
            except Exception as error:
                for answer in answers:
                    if not answer.cancelled():
                        answer.set_exception(error)
                continue
            for result, top, answer in zip(results, tops, answers, strict=True):
                del result.diagnoses[top:]
                if not answer.cancelled():
                    answer.set_result(result)
