"""Every feature through every interface, at three sizes: python benchmarks/features.py DATA [PART...]

Python is timed warm, on notes in memory. Commands are whole processes, from file to file.
"""

import json
import shutil
from copy import copy
from urllib.request import ProxyHandler, Request, build_opener

from formats import WRITERS
from processes import NOSOS, run_parts, seconds, serving, timed
from sets import read, spliced, write

import nosos
from nosos.cli.output import print_table
from nosos.methods import METHODS

EXPLAINED = 10  # one note in so many is explained
TRANSFORMER = [
    "--encoder",
    "sentence-transformers/all-MiniLM-L6-v2",
    "--set",
    "window=32",
    "--set",
    "epochs=1",
]


def through_python(first, second, test):
    def solved(model):
        model.diagnose(test[0][0])
        return model

    model, other, times = nosos.Model(), nosos.Model(), {}
    other.learn(*second)
    times["learn"] = seconds(lambda: (model.learn(*first), solved(model)))
    grown = copy(model)
    times["one more stage"] = seconds(lambda: (grown.learn(*second), solved(grown)))
    times["diagnose"] = seconds(model.diagnose, test[0])
    times["explain"] = seconds(model.diagnose, test[0][::EXPLAINED], explain=True)
    times["entities"] = seconds(nosos.find_entities, test[0])
    times["evaluate"] = seconds(nosos.evaluate, model, *test)
    times["merge"] = seconds(lambda: solved(nosos.merge([model, other])))
    times["forget"] = seconds(lambda: (grown.forget(*second), solved(grown)))
    times["export"] = seconds(model.export)
    return times


def through_commands(scratch, *inputs):
    first, second, test = (write(scratch / f"{place}.csv", [notes]) for place, notes in enumerate(inputs))
    few = write(scratch / "few.csv", [[column[::EXPLAINED] for column in inputs[2]]])
    model, other, grown = (scratch / f"{name}.nosos" for name in ("model", "other", "grown"))
    timed(*NOSOS, "learn", other, second)
    runs = {"learn": timed(*NOSOS, "learn", model, first)}
    shutil.copy(model, grown)
    commands = {
        "one more stage": ["learn", grown, second],
        "diagnose": ["diagnose", model, test],
        "explain": ["diagnose", model, few, "--explain"],
        "entities": ["entities", test],
        "evaluate": ["evaluate", model, test],
        "merge": ["merge", scratch / "merged.nosos", model, other],
        "forget": ["forget", grown, second],
        "export": ["export", model, scratch / "small.nosos"],
        "evaluation report": ["evaluate", model, test, "--report", scratch / "report.html"],
        "check": ["check", test],
    }
    return runs | {name: timed(*NOSOS, *command) for name, command in commands.items()}


def through_http(model, texts):
    def post(route, texts, **fields):
        for first in range(0, len(texts), 500):
            body = json.dumps({"notes": [{"text": text} for text in texts[first : first + 500]], **fields})
            request = Request(f"{address}/{route}", body.encode(), {"Content-Type": "application/json"})
            opener.open(request).read()

    with serving(model) as port:
        address, opener = f"http://127.0.0.1:{port}/v1", build_opener(ProxyHandler({}))
        return {
            "diagnose": seconds(post, "diagnose", texts),
            "explain": seconds(post, "diagnose", texts[::EXPLAINED], explain=True),
            "entities": seconds(post, "entities", texts),
        }


def interfaces(scratch, source, diseases, sizes):
    """The second stage is a tenth of the first."""
    through_python(*(spliced(*source, 2_000, 10, seed) for seed in range(3)))
    python, commands, http = [], [], []
    for size in sizes:
        inputs = [
            spliced(*source, count, diseases, seed) for seed, count in enumerate([size, size // 10, size])
        ]
        (folder := scratch / str(size)).mkdir()
        python.append(through_python(*inputs))
        commands.append(through_commands(folder, *inputs))
        http.append(through_http(folder / "model.nosos", inputs[2][0]))

    def cell(runs, name):
        return " / ".join(f"{run[name]:.2f}" for run in runs) if name in runs[0] else ""

    times = [{name: time for name, (time, _) in runs.items()} for runs in commands]
    print_table(
        [" / ".join(f"{size:,}" for size in sizes) + " notes", "Python s", "command s", "HTTP s", "peak MB"],
        (
            [name, cell(python, name), cell(times, name), cell(http, name), f"{peak:,.0f}"]
            for name, (_, peak) in commands[-1].items()
        ),
    )


def short(data, scratch):
    """Short English notes of 10 diseases."""
    interfaces(scratch, read(data, "neiss"), 10, (100, 10_000, 100_000))


def long(data, scratch):
    """Long English notes of 10 diseases."""
    interfaces(scratch, read(data, "mentaldx"), 10, (100, 1_000, 10_000))


def many(data, scratch):
    """Short Chinese notes of 1,000 diseases."""
    interfaces(scratch, read(data, "haodf40"), 1_000, (100, 10_000, 100_000))


def readers(data, scratch):
    """Reading short notes, through Python and with `nosos check`."""
    rows, sizes = [], (100, 10_000, 100_000)
    inputs = [spliced(*read(data, "neiss"), size, 10) for size in sizes]
    for name, writer in WRITERS.items():
        paths = [writer(scratch / f"{name}{len(notes[0])}", *notes) for notes in inputs]
        assert len(nosos.read_notes(paths[0]).labels) == sizes[0]
        python = " / ".join(f"{seconds(nosos.read_notes, path):.2f}" for path in paths)
        commands = [timed(*NOSOS, "check", path) for path in paths]
        rows.append(
            [name, python, " / ".join(f"{time:.2f}" for time, _ in commands), f"{commands[-1][1]:.0f}"]
        )
    print_table(["100 / 10,000 / 100,000 notes", "Python s", "command s", "peak MB"], rows)


def methods(data, scratch):
    """Commands on short notes of 10 diseases. The transformer is a small one, for one epoch."""
    rows, sizes = [], (100, 1_000, 10_000)
    files = [write(scratch / f"{size}.csv", [spliced(*read(data, "neiss"), size, 10)]) for size in sizes]
    for method in METHODS:
        flags, runs = ["--method", method, *(TRANSFORMER if method == "transformer" else ())], []
        for file in files:
            model = scratch / f"{method}{file.stem}.nosos"
            runs.append([timed(*NOSOS, "learn", model, file, *flags), timed(*NOSOS, "diagnose", model, file)])
            if method == "entm":
                runs[-1].append(timed(*NOSOS, "topics", model, "--report", scratch / "topics.html"))
        cells = [" / ".join(f"{time:.1f}" for time, _ in step) for step in zip(*runs, strict=True)]
        rows.append([method, *[*cells, ""][:3], f"{max(peak for _, peak in runs[-1]):,.0f}"])
    print_table(["100 / 1,000 / 10,000 notes", "learn s", "diagnose s", "topics report s", "peak MB"], rows)


if __name__ == "__main__":
    run_parts(__doc__, short, long, many, readers, methods)
