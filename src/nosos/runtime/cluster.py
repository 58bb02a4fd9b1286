"""Share files out on a Dask cluster. Each worker runs the code that one machine would."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from nosos.runtime.errors import NososError, needs_extra

with needs_extra("dask", "A cluster"):
    import distributed

R = TypeVar("R")
PATIENCE_SECONDS = 10


@contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        client = distributed.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise NososError(f"No Dask scheduler answers at {address}. Start one with: dask scheduler") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # the model, which is sent once
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise NososError(f"The cluster has no worker. Start one with: dask worker {address}") from None
        yield client


def in_order(client: Any, function: Callable[..., R], items: Sequence[Any], *shared: Any) -> Iterator[R]:
    """`function(item, *shared)` for each item. Only a few results wait at a time."""
    # As a task, and not scattered, it outlives the worker that holds it.
    arguments = client.submit(_Shared(shared), pure=False)
    running: deque[Any] = deque()
    ahead = 2 * sum(client.nthreads().values())
    for item in items:
        running.append(client.submit(_called, function, item, arguments, pure=False))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


class _Shared:
    """A task that gives itself, so that large arguments travel to the cluster once."""

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self.arguments = arguments

    def __call__(self) -> "_Shared":
        return self


def _called(function: Callable[..., R], item: Any, shared: _Shared) -> R:
    return function(item, *shared.arguments)
