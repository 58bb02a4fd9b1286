"""Progress bars on standard error, for work that lasts long enough to need one."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, cast

from nosos.cli.output import printable
from nosos.runtime.progress import watcher

if TYPE_CHECKING:
    from rich.progress import TaskID

PATIENCE_SECONDS = 0.5


class Bars:
    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
        self._progress = Progress(
            *columns,
            TimeElapsedColumn(),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=False,
        )
        self._shown = ExitStack()

    def start(self, description: str, total: int | None) -> int:
        if not self._progress.tasks:
            timer = threading.Timer(PATIENCE_SECONDS, self._progress.start)
            timer.daemon = True
            timer.start()
            self._shown.callback(self._progress.stop)
            self._shown.callback(timer.join)
            self._shown.callback(timer.cancel)
        return self._progress.add_task(printable(description), total=total)

    def advance(self, task: int, amount: int) -> None:
        self._progress.advance(cast("TaskID", task), amount)

    def finish(self, task: int) -> None:
        self._progress.remove_task(cast("TaskID", task))
        if not self._progress.tasks:
            self.close()

    def close(self) -> None:
        self._shown.close()


@contextmanager
def progress_bars() -> Iterator[None]:
    """Draw bars during the block, if a person is there to see them."""
    if not sys.stderr.isatty():
        yield
        return
    token = watcher.set(bars := Bars())
    try:
        yield
    finally:
        bars.close()
        watcher.reset(token)
