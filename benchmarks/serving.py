"""Load-test `nosos serve` on loopback while its model changes: python benchmarks/serving.py DATA [PART]

In the part `swap`, the server starts with half of a set's diseases, and `nosos learn` adds the rest.
In the part `feedback`, five notes a second are sent with their diagnoses, and half of them correct a label.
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
from typing import Any, NamedTuple

import numpy as np
from processes import NOSOS, serving

import nosos
from nosos.notes import Records

MOST_CONNECTIONS = 256
PATIENCE_SECONDS = 10
CORRECTIONS_A_SECOND = 5
TOKEN = "benchmark"
HEADER = f"{'':<26}{'requests':>9}{'failed':>8}{'p50 ms':>8}{'p99 ms':>8}{'max ms':>8}"


class Reply(NamedTuple):
    due: float
    seconds: float
    result: dict[str, Any] | None  # None for a request that failed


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


def request(route: str, **note: object) -> bytes:
    body = json.dumps({"notes": [note]})
    head = f"POST /v1/{route} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
    return f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


async def load(port: int, requests: list[bytes], rate: int, seconds: int) -> list[Reply]:
    """A bare client, since a full one would take as much of the machine as the server does."""
    idle, room = [], asyncio.Semaphore(MOST_CONNECTIONS)

    async def exchange(message: bytes) -> dict[str, Any]:
        # The server closes a connection that has been idle for five seconds.
        while idle and time.perf_counter() - idle[0][0] > 3:
            idle.pop(0)[2].close()
        reader, writer = idle.pop()[1:] if idle else await asyncio.open_connection("127.0.0.1", port)
        writer.write(message)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        idle.append((time.perf_counter(), reader, writer))
        return json.loads(body)["results"][0]

    async def send(message: bytes, due: float) -> Reply:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS), room:
                result = await exchange(message)
        except (OSError, EOFError, KeyError, ValueError):
            result = None
        return Reply(due - start, time.perf_counter() - due, result)

    start, tasks = time.perf_counter(), []
    for number in range(rate * seconds):
        due = start + number / rate
        await asyncio.sleep(due - time.perf_counter())
        tasks.append(asyncio.create_task(send(requests[number % len(requests)], due)))
    return [await task for task in tasks]


def print_row(name: str, replies: list[Reply]) -> tuple[float, float]:
    """Returns the 99th percentile and the slowest, in milliseconds. A failure counts as endless."""
    failed = sum(reply.result is None for reply in replies)
    p50, p99, most = 1000 * np.quantile([reply.seconds for reply in replies], [0.5, 0.99, 1])
    print(f"{name:<26}{len(replies):>9}{failed:>8}{p50:>8.1f}{p99:>8.1f}{most:>8.1f}")
    return (np.inf, np.inf) if failed else (p99, most)


async def swap(train: Path, folder: Path, asking: list[bytes], rate: int, seconds: int) -> bool:
    later = split(train, folder)
    with serving(folder / "ward.nosos") as port:
        loading = asyncio.create_task(load(port, asking, rate, seconds))
        await asyncio.sleep(3)
        learn = [*NOSOS, "learn", "ward.nosos", "later.csv"]
        await asyncio.to_thread(subprocess.run, learn, cwd=folder, check=True, capture_output=True)
        replies = await loading
    new = (
        one.due for one in replies if one.result and later & {own["label"] for own in one.result["diagnoses"]}
    )
    if (moment := next(new, None)) is None:
        print("The new model never answered. Give more --seconds.")
        return False
    print(f"The new model first answered at {moment:.1f} s.\n{HEADER}")
    print_row("Within 1 s of the swap", [reply for reply in replies if abs(reply.due - moment) <= 1])
    return print_row("Whole run", replies)[0] < 50


async def feedback(train: Path, folder: Path, asking: list[bytes], rate: int, seconds: int) -> bool:
    """Half of the notes sent are new to the model. It has learned the others under a wrong label."""
    notes = nosos.read_notes(train)
    true = Records(notes.texts, notes.diagnoses, [str(row) for row in range(len(notes))])
    sent = np.random.default_rng(0).permutation(len(true))[: CORRECTIONS_A_SECOND * seconds].tolist()
    labels, diseases = list(true.principal), sorted(set(true.principal))
    for row in sent[1::2]:
        labels[row] = diseases[diseases.index(labels[row]) - 1]
    model, from_file = nosos.Model(), nosos.Model()
    model.learn(Records.of(true.texts, labels, ids=true.ids).where(~np.isin(range(len(true)), sent[::2])))
    model.save(folder / "ward.nosos")
    teaching = [request("feedback", id=row, text=true.texts[row], labels=true.diagnoses[row]) for row in sent]
    with serving(folder / "ward.nosos", "--learn", token=TOKEN) as port:
        diagnoses, corrections = await asyncio.gather(
            load(port, asking, rate, seconds), load(port, teaching, CORRECTIONS_A_SECOND, seconds)
        )
    print(HEADER)
    p99, slowest = print_row("Diagnoses beside feedback", diagnoses)[0], print_row("Feedback", corrections)[1]
    from_file.learn(true)
    taught = nosos.load(folder / "ward.nosos")
    gap = np.abs(taught.probabilities(true[:500]) - from_file.probabilities(true[:500])).max()
    print(
        f"Its probabilities are within {gap:.0e} of those of a model that learned the same records at once."
    )
    return p99 < 50 and slowest < 1000 and gap < 1e-9  # the number of threads changes the last bits


def main() -> None:
    parts = {part.__name__: part for part in (swap, feedback)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds SET/train.csv and SET/test.csv")
    parser.add_argument("part", nargs="?", choices=parts, help="by default both")
    parser.add_argument("--set", default="haodf40")
    parser.add_argument("--rate", type=int, default=500, help="diagnoses a second")
    parser.add_argument("--seconds", type=int, default=20)
    given = parser.parse_args()
    train, test = (given.data / given.set / name for name in ("train.csv", "test.csv"))
    asking, passed = [request("diagnose", text=text) for text in nosos.read_notes(test).texts], True
    gc.disable()  # the client's pauses are not the server's
    for name in [given.part] if given.part else parts:
        with tempfile.TemporaryDirectory() as folder:
            passed &= asyncio.run(parts[name](train, Path(folder), asking, given.rate, given.seconds))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
