"""Load-test `nosos serve` on loopback, across a model swap: python benchmarks/serving.py DATA

The server starts with half of a set's diseases, and `nosos learn` adds the rest while requests arrive.
Requests are sent on a timetable, whether or not earlier ones are answered, and timed from when they were due.
"""

import argparse
import asyncio
import csv
import gc
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from processes import NOSOS, serving

import nosos

MOST_CONNECTIONS = 256
PATIENCE_SECONDS = 10


class Reply(NamedTuple):
    due: float
    seconds: float
    labels: set[str] | None  # None for a request that failed


def split(train: Path, folder: Path) -> set[str]:
    """Writes a model of every other disease, and a file of the rest, whose labels it returns."""
    notes = nosos.read_notes(train)
    later = set(sorted(set(notes.labels))[::2])
    rows = list(zip(notes.texts, notes.labels, strict=True))
    model = nosos.Model()
    model.learn(*zip(*(row for row in rows if row[1] not in later), strict=True))
    model.save(folder / "ward.nosos")
    with (folder / "later.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *(row for row in rows if row[1] in later)])
    return later


def request(text: str) -> bytes:
    body = json.dumps({"notes": [{"text": text}]}).encode()
    head = b"POST /v1/diagnose HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body)


async def load(port: int, requests: list[bytes], rate: int, seconds: int) -> list[Reply]:
    """A bare client, since a full one would take as much of the machine as the server does."""
    idle, room = [], asyncio.Semaphore(MOST_CONNECTIONS)

    async def exchange(message: bytes) -> set[str]:
        # The server closes a connection that has been idle for five seconds.
        while idle and time.perf_counter() - idle[0][0] > 3:
            idle.pop(0)[2].close()
        reader, writer = idle.pop()[1:] if idle else await asyncio.open_connection("127.0.0.1", port)
        writer.write(message)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        idle.append((time.perf_counter(), reader, writer))
        (result,) = json.loads(body)["results"]
        return {diagnosis["label"] for diagnosis in result["diagnoses"]}

    async def send(message: bytes, due: float) -> Reply:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS), room:
                labels = await exchange(message)
        except (OSError, EOFError, KeyError, ValueError):
            labels = None
        return Reply(due - start, time.perf_counter() - due, labels)

    start, tasks = time.perf_counter(), []
    for number in range(rate * seconds):
        due = start + number / rate
        await asyncio.sleep(due - time.perf_counter())
        tasks.append(asyncio.create_task(send(requests[number % len(requests)], due)))
    return [await task for task in tasks]


async def load_while_learning(port: int, folder: Path, *settings: object) -> list[Reply]:
    loading = asyncio.create_task(load(port, *settings))
    await asyncio.sleep(3)
    learn = [*NOSOS, "learn", "ward.nosos", "later.csv"]
    await asyncio.to_thread(subprocess.run, learn, cwd=folder, check=True, capture_output=True)
    return await loading


def report(replies: list[Reply], later: set[str]) -> bool:
    swap = next((reply.due for reply in replies if reply.labels and reply.labels & later), None)
    if swap is None:
        print("The new model never answered. Give more --seconds.")
        return False
    print(f"The new model first answered at {swap:.1f} s.\n")
    print(f"{'':<22}{'requests':>9}{'failed':>8}{'p50 ms':>8}{'p99 ms':>8}{'max ms':>8}")
    around = [reply for reply in replies if abs(reply.due - swap) <= 1]
    for name, own in {"Within 1 s of the swap": around, "Whole run": replies}.items():
        failed = sum(reply.labels is None for reply in own)
        p50, p99, most = 1000 * np.quantile([reply.seconds for reply in own], [0.5, 0.99, 1])
        print(f"{name:<22}{len(own):>9}{failed:>8}{p50:>8.1f}{p99:>8.1f}{most:>8.1f}")
    return failed == 0 and p99 < 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds SET/train.csv and SET/test.csv")
    parser.add_argument("--set", default="haodf40")
    parser.add_argument("--rate", type=int, default=500, help="requests a second")
    parser.add_argument("--seconds", type=int, default=20)
    given = parser.parse_args()
    requests = [request(text) for text in nosos.read_notes(given.data / given.set / "test.csv").texts]
    with tempfile.TemporaryDirectory() as name:
        later = split(given.data / given.set / "train.csv", folder := Path(name))
        with serving(folder / "ward.nosos") as port:
            gc.disable()  # the client's pauses are not the server's
            replies = asyncio.run(load_while_learning(port, folder, requests, given.rate, given.seconds))
    sys.exit(0 if report(replies, later) else 1)


if __name__ == "__main__":
    main()
