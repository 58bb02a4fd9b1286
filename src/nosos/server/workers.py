"""Where a model's work is done: on threads, so that the event loop is always free to answer."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from nosos.model.inference.results import Result
from nosos.server.served import Follower

T = TypeVar("T")

THREADS = 8  # enough that a few slow requests hold up no other, and few enough to bound memory


class Workers:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._pool = ThreadPoolExecutor(THREADS)
        self._waiting: list[tuple[str, int, asyncio.Future[Result]]] = []
        self._batching: asyncio.Task[None] | None = None

    async def run(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._pool, work, *arguments)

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
                results: list[Result] = await self.run(diagnose, texts, max(tops))
            except Exception as error:
                for answer in answers:
                    if not answer.cancelled():
                        answer.set_exception(error)
                continue
            for result, top, answer in zip(results, tops, answers, strict=True):
                del result.diagnoses[top:]
                if not answer.cancelled():
                    answer.set_result(result)
