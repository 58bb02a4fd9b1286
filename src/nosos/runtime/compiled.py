"""Hot loops that start in the interpreter and move to Numba once there is enough work.

Loading Numba takes longer than diagnosing a note without it, so small jobs never import it.
A kernel must mean the same either way: hashes are int64 values, and sums are float64.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, wraps
from itertools import chain, islice
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
INTERPRETED_ITEMS = 100_000
INTERPRETED_SECONDS = 0.4

_helpers: list[Callable[..., Any]] = []
_helper_files: dict[int, str] = {}
_compiling = threading.Lock()
_seconds_interpreted = 0.0


def kernel(
    function: Callable[P, R], steps: Callable[..., int] = lambda first, *_: len(first), allocates: bool = True
) -> Callable[P, R]:
    """Mark a loop over arrays. By default the length of its first argument tells how much work a call is.

    The cache watches only the files of a kernel and its helpers, so other files' constants must never change.
    """

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        global _seconds_interpreted
        if _seconds_interpreted < INTERPRETED_SECONDS and steps(*args) <= INTERPRETED_ITEMS:
            started = time.thread_time()
            with np.errstate(over="ignore"):
                result = function(*args, **kwargs)
            _seconds_interpreted += time.thread_time() - started
            return result
        always_compile()
        with _compiling:
            compiled = _compile(function, allocates)
        return cast(R, compiled(*args, **kwargs))

    return run


def always_compile() -> None:
    """For a long-lived process: from here on, every kernel is compiled when it is first called."""
    global _seconds_interpreted
    _seconds_interpreted = INTERPRETED_SECONDS


def kernel_of(steps: Callable[..., int]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Mark a kernel whose work `steps` estimates from its arguments."""
    return lambda function: kernel(function, steps)


def kernel_in_place(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a kernel that makes no array. It counts no references, so passing arrays to helpers is free."""
    return kernel(function, allocates=False)


def kernel_helper(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call."""
    _helpers.append(function)
    _helper_files[id(function)] = function.__code__.co_filename
    return function


@cache
def _compile(function: Callable[..., Any], allocates: bool) -> Any:
    import numba.extending

    # Once glibc has freed a block this large it reuses smaller ones, where it would map each batch's afresh.
    np.empty(30 << 20, np.uint8)
    while _helpers:
        numba.extending.register_jitable(_helpers.pop())
    # The name of the cached code is all that can tell Numba of a change to a helper in another file.
    changed = max((Path(file).stat().st_mtime_ns for file in _files_of_helpers(function, set())), default=0)
    function.__qualname__ = f"{function.__name__}_{changed}"
    compiled = numba.njit(function, nogil=True, error_model="numpy", _nrt=allocates)
    with suppress(RuntimeError):  # with a read-only install and home, each process compiles for itself
        compiled.enable_caching()
    return compiled


def _files_of_helpers(function: Callable[..., Any], files: set[str]) -> set[str]:
    """The files of the helpers that a function's module knows, and of those that their modules know."""
    for value in list(function.__globals__.values()):
        if (file := _helper_files.get(id(value))) and file not in files:
            files.add(file)
            _files_of_helpers(value, files)
    return files


def on_all_cores(function: Callable[[T], R], items: Iterable[T], most: int = CORES) -> Iterator[R]:
    """Map in order on threads, reading only a little ahead so that memory stays bounded."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    with ThreadPoolExecutor(most) as pool:
        running: deque[Future[R]] = deque()
        for item in chain(first, items):
            running.append(pool.submit(function, item))
            if len(running) > most:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
