"""Time and memory of whole processes."""

import argparse
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

NOSOS = [sys.executable, "-m", "nosos"]
# A child's peak starts from its parent's, so a small process stands between.
_WATCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(process.pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
sys.exit(bool(status))
"""


def timed(*command):
    """Seconds and peak megabytes."""
    ran = subprocess.run([sys.executable, "-c", _WATCHER, *map(str, command)], capture_output=True, text=True)
    if ran.returncode:
        sys.exit(f"Failed: {command}\n{ran.stderr}")
    return tuple(map(float, ran.stdout.split()))


def seconds(function, *arguments, **choices):
    started = time.perf_counter()
    function(*arguments, **choices)
    return time.perf_counter() - started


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


def run_parts(description, *parts):
    """Run those named on the command line. Each takes the data folder and a scratch folder."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds a folder for each set, with train.csv and test.csv")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(named)}; by default all")
    arguments = parser.parse_args()
    for part in [named[name] for name in arguments.parts or named]:
        print(f"\n{part.__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            part(arguments.data, Path(folder))
