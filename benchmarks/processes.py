"""Time and memory, of calls and of whole processes, and the command line that the benchmarks share."""

import argparse
import json
import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

NOSOS = [sys.executable, "-m", "nosos"]
# A child's peak starts from its parent's, so a small process stands between.
_WATCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(process.pid, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, over all cores
    peak: float | None = None  # megabytes, known only for a whole process

    def __str__(self):
        return f"{self.wall:.2f} s ({self.cpu:.2f})" + (f", {self.peak:,.0f} MB" if self.peak else "")

    def times(self, other):
        """How many times as long as the other this took."""
        return f"{self.wall / other.wall:.1f}x ({self.cpu / other.cpu:.1f}x)"


class Folders(NamedTuple):
    data: Path
    scratch: Path  # emptied after each part
    results: Path  # what is worth keeping between runs
    baseline: Path | None  # the `src` folder of another version of nosos


def timed(*command, source=None):
    """The cost of a whole process. With `source`, it imports nosos from that folder."""
    ran = subprocess.run(
        [sys.executable, "-c", _WATCHER, *map(str, command)],
        capture_output=True,
        text=True,
        env=os.environ | ({"PYTHONPATH": str(source)} if source else {}),
    )
    if ran.returncode:
        sys.exit(f"Failed: {command}\n{ran.stderr}")
    wall, cpu, peak = map(float, ran.stdout.split())
    return Cost(wall, cpu, _megabytes(peak))


def own_peak():
    """The most megabytes that this process has held."""
    return _megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def _megabytes(maxrss):
    return maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def cost(function, *arguments, **choices):
    wall, cpu = time.perf_counter(), time.process_time()
    function(*arguments, **choices)
    return Cost(time.perf_counter() - wall, time.process_time() - cpu)


def apart(function, *arguments):
    """Call it in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@contextmanager
def serving(model, *flags, token=""):
    """The port of `nosos serve`."""
    command = [*NOSOS, "serve", model, "--port", "0", *flags]
    environment = {**os.environ, "NOSOS_TOKEN": token}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(int(found[1]) for line in server.stderr if (found := re.search(r":(\d+)/", line)))
        finally:
            server.terminate()


def post(port, route, texts, **fields):
    """Send notes to that server, 500 to a request."""
    for first in range(0, len(texts), 500):
        body = json.dumps({"notes": [{"text": text} for text in texts[first : first + 500]], **fields})
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("POST", f"/v1/{route}", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            response.read()
        if response.status != HTTPStatus.OK:
            sys.exit(f"Failed: {route} gave {response.status}")


def run_parts(description, *parts):
    """Run those named on the command line. Each takes the `Folders`."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds a folder for each set, with train.csv and test.csv")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(named)}; by default all")
    parser.add_argument("--results", type=Path, help="keeps the peers' trials, so that a run can resume")
    parser.add_argument("--baseline", type=Path, help="the src folder of another version of nosos")
    given = parser.parse_intermixed_args()
    if unknown := [name for name in given.parts if name not in named]:
        parser.error(f"there is no part {unknown[0]!r}")
    for part in [named[name] for name in given.parts or named]:
        print(f"\n{part.__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            part(Folders(given.data, Path(scratch), given.results or Path(scratch), given.baseline))
