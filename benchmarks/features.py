"""Every feature through every interface, at two sizes: python benchmarks/features.py DATA [PART...]

Cells give CPU seconds, but for HTTP, which is by the clock. Python is timed warm, on notes in memory.
Commands are whole processes, from file to file.
"""

import random
import shutil
from copy import copy
from functools import partial

import polars as pl
from formats import WRITERS
from processes import NOSOS, cost, post, run_parts, serving, timed
from sets import coded, read, spliced

import nosos
from nosos.cli.output import print_table
from nosos.methods import METHODS
from nosos.notes import Records

EXPLAINED = 10  # one note in so many is explained
TRANSFORMER = ["--encoder=sentence-transformers/all-MiniLM-L6-v2", "--set=window=32", "--set=epochs=1"]


def through_python(first, second, test, choices):
    def solved(model):
        model.diagnose(test.texts[0])
        return model

    model, other, costs = nosos.Model(**choices), nosos.Model(**choices), {}
    other.learn(second)
    costs["learn"] = cost(lambda: (model.learn(first), solved(model)))
    grown, renamed, calibrated = (copy(model) for _ in range(3))
    calls = {
        "one more stage": lambda: (grown.learn(second), solved(grown)),
        "diagnose": lambda: model.diagnose(test),
        "explain": lambda: model.diagnose(test[::EXPLAINED], explain=True),
        "entities": lambda: nosos.find_entities(test.texts),
        "evaluate": lambda: nosos.evaluate(model, test),
        "calibrate": lambda: calibrated.calibrate(test),
        "validate": lambda: nosos.validate(first, **choices),
        "watch": lambda: nosos.watch(model, second),
        "profile": lambda: nosos.profile(model),
        "merge": lambda: solved(nosos.merge([model, other])),
        "forget": lambda: (grown.forget(second), solved(grown)),
        "relabel": lambda: (renamed.relabel(*model.diseases[:2]), solved(renamed)),
        "export": model.export,
    }
    return costs | {name: cost(call) for name, call in calls.items()}


def through_commands(scratch, first, second, test, choices):
    flags = [f"--field={name}" for name in first.fields]
    flags += [f"--codes={choices['codes']}"] if "codes" in choices else []
    first, second, test, few = (
        _written(scratch / f"{place}.csv", records)
        for place, records in enumerate([first, second, test, test[::EXPLAINED]])
    )
    model, other, grown = (scratch / f"{name}.nosos" for name in ("model", "other", "grown"))
    timed(*NOSOS, "learn", other, second, *flags)
    costs = {"learn": timed(*NOSOS, "learn", model, first, *flags)}
    shutil.copy(model, grown)
    commands = {
        "one more stage": ["learn", grown, second],
        "diagnose": ["diagnose", model, test],
        "explain": ["diagnose", model, few, "--explain"],
        "entities": ["entities", test],
        "evaluate": ["evaluate", model, test, "--report", scratch / "report.html"],
        "validate": ["validate", first, *flags],
        "watch": ["watch", model, second],
        "profile": ["profile", model, "--json"],
        "merge": ["merge", scratch / "merged.nosos", model, other],
        "forget": ["forget", grown, second],
        "relabel": ["relabel", grown, *nosos.load(model).diseases[:2]],
        "calibrate": ["calibrate", grown, test],
        "export": ["export", model, scratch / "small.nosos"],
        "check": ["check", test],
    }
    return costs | {name: timed(*NOSOS, *command) for name, command in commands.items()}


def through_http(model, texts):
    with serving(model) as port:
        return {
            "diagnose": cost(post, port, "diagnose", texts),
            "explain": cost(post, port, "diagnose", texts[::EXPLAINED], explain=True),
            "entities": cost(post, port, "entities", texts),
        }


def interfaces(folders, make, size, **choices):
    """`make` gives so many records for a seed. The second stage is a tenth of the first."""
    through_python(*(make(size // 5, seed) for seed in range(3)), choices)
    python, commands, http = [], [], []
    for count in (size, 10 * size):
        inputs = [make(own, seed) for seed, own in enumerate([count, count // 10, count])]
        (folder := folders.scratch / str(count)).mkdir()
        python.append(through_python(*inputs, choices))
        commands.append(through_commands(folder, *inputs, choices))
        http.append(through_http(folder / "model.nosos", inputs[2].texts))

    def cell(runs, name, clock="cpu"):
        return _cell((run[name] for run in runs), clock) if name in runs[0] else ""

    print_table(
        [f"{size:,} / {10 * size:,} notes", "Python", "command", "HTTP", "peak MB"],
        (
            [name, cell(python, name), cell(commands, name), cell(http, name, "wall"), f"{last.peak:,.0f}"]
            for name, last in commands[-1].items()
        ),
    )


def _spliced(source, diseases, count, seed):
    return Records.of(*spliced(*source, count, diseases, seed))


def _written(path, records):
    columns = {"label": ["|".join(own) for own in records.diagnoses], **records.fields}
    pl.DataFrame({"text": records.texts, **columns}).write_csv(path)
    return path


def _cell(costs, clock="cpu"):
    return " / ".join(f"{getattr(own, clock):.2f}" for own in costs)


def short(folders):
    """Short English notes of 10 diseases."""
    interfaces(folders, partial(_spliced, read(folders.data, "neiss"), 10), 10_000)


def long(folders):
    """Long English notes of 10 diseases."""
    interfaces(folders, partial(_spliced, read(folders.data, "mentaldx"), 10), 1_000)


def many(folders):
    """Short Chinese notes of 1,000 diseases."""
    interfaces(folders, partial(_spliced, read(folders.data, "haodf40"), 1_000), 10_000)


def coding(folders):
    """Records with 10 of 1,000 codes each, an age, and all of ICD-10-CM."""

    def make(count, seed):
        texts, labels = coded(count, 1_000, seed)
        ages = random.Random(seed).choices([*map(str, range(100))], k=count)
        return Records(texts, [*map(tuple, labels)], fields={"age": ages})

    interfaces(folders, make, 1_000, codes="icd10cm")


def readers(folders):
    """Reading short notes, through Python and with `nosos check`."""
    rows, sizes = [], (10_000, 100_000)
    inputs = [spliced(*read(folders.data, "neiss"), size, 10) for size in sizes]
    for name, writer in WRITERS.items():
        paths = [writer(folders.scratch / f"{name}{len(notes[0])}", *notes) for notes in inputs]
        assert len(nosos.read_notes(paths[0]).labels) == sizes[0]
        commands = [timed(*NOSOS, "check", path) for path in paths]
        python = _cell(cost(nosos.read_notes, path) for path in paths)
        rows.append([name, python, _cell(commands), f"{commands[-1].peak:.0f}"])
    print_table(["10,000 / 100,000 notes", "Python", "command", "peak MB"], rows)


def methods(folders):
    """Commands on short notes of 10 diseases. The transformer is a small one, for one epoch."""
    rows, source, scratch = [], read(folders.data, "neiss"), folders.scratch
    files = [_written(scratch / f"{size}.csv", _spliced(source, 10, size, 0)) for size in (1_000, 10_000)]
    for method in METHODS:
        flags, runs = ["--method", method, *(TRANSFORMER if method == "transformer" else ())], []
        for file in files:
            model = scratch / f"{method}{file.stem}.nosos"
            runs.append([timed(*NOSOS, "learn", model, file, *flags), timed(*NOSOS, "diagnose", model, file)])
            if method == "entm":
                runs[-1].append(timed(*NOSOS, "topics", model, "--report", scratch / "topics.html"))
        cells = [*map(_cell, zip(*runs, strict=True)), ""][:3]
        rows.append([method, *cells, f"{max(own.peak for own in runs[-1]):,.0f}"])
    print_table(["1,000 / 10,000 notes", "learn", "diagnose", "topics report", "peak MB"], rows)


if __name__ == "__main__":
    run_parts(__doc__, short, long, many, coding, readers, methods)
