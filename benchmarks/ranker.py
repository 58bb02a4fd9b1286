"""Train the default learner's ranking network on training notes: python benchmarks/ranker.py DATA [--check]

The sets are cut into many tasks, with few notes or many, one diagnosis or several, and with or without
titles. Each task's model describes its candidates for held-out notes, and the network learns which are right.
With --check, nothing is written: each set is scored by a network that never saw it.
"""

import csv
import json
import sys
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from nosos.codes import CodeTable, Entry, open_codes
from nosos.entities.reader import Reader
from nosos.methods.closed_form.learner import ClosedForm, ClosedFormSettings, read_features
from nosos.methods.closed_form.ranker import NETWORK, log_odds
from nosos.methods.closed_form.selection import threshold
from nosos.notes.batch import Records
from nosos.notes.labels import disease_key
from nosos.sample import sample_path

HIDDEN = (48, 24)
STEPS = 16_000
READER = Reader()
cached_codes = cache(open_codes)


@dataclass(frozen=True)
class Task:
    set: str
    learned: int  # notes; the held-out ones follow them in a shuffled order
    held_out: int
    codes: str = ""  # icd10cm, the set's own "table", a table of its labels' "names", or "hidden" names
    text: str = "text"
    level: int = 0
    principal: bool = False
    joined: int = 1  # up to so many notes make one record
    seed: int = 0
    weight: float = 1


TASKS = [
    *(Task("codiesp", 680, 70, "icd10cm", seed=seed, weight=0.8) for seed in range(6)),
    *(Task("codiesp", 650, 100, "icd10cm", "text_es", seed=seed, weight=0.7) for seed in range(3)),
    Task("codiesp", 150, 150, "icd10cm"),
    Task("codiesp", 25, 100, "icd10cm", weight=0.5),
    Task("codiesp", 600, 150, "icd10cm", level=3),
    Task("codiesp", 400, 150, text="text_es"),
    *(Task("chip_cdn", 5000, 1000, "table", seed=seed, weight=1.5) for seed in range(3)),
    Task("chip_cdn", 800, 800, "table"),
    Task("chip_cdn", 40, 500, "table", weight=0.5),
    Task("chip_cdn", 5000, 800),
    Task("chip_cdn", 5000, 800, "hidden"),
    Task("chip_cdn", 5000, 800, "table", principal=True),
    Task("chip_cdn", 5000, 800, "hidden", principal=True),
    Task("chip_cdn", 1500, 300, "table", joined=6),
    Task("vaers", 34000, 4000, weight=3),
    Task("vaers", 8000, 1000, "hidden"),
    Task("vaers", 2000, 1000, "names"),
    Task("vaers", 200, 600, "names"),
    Task("vaers", 8000, 1000, principal=True, codes="names", weight=0.5),
    *(Task("ohsumed_ml", 5000, 1200, seed=seed, weight=1.5) for seed in range(2)),
    Task("ohsumed_ml", 400, 800),
    Task("rumedtop3", 3800, 800, "icd10cm"),
    Task("rumedtop3", 1800, 500, joined=3),
    Task("haodf40", 8000, 1500, "names"),
    Task("haodf40", 3000, 800, joined=3),
    Task("haodf40", 300, 600, joined=2),
    Task("neiss", 5000, 1000, "names"),
    Task("neiss", 2500, 800, joined=2),
    Task("tcga", 1500, 500, "names", weight=0.5),
    *(
        Task(language, 100, 40, joined=2, seed=seed, weight=0.2)
        for language in ("en", "zh")
        for seed in range(2)
    ),
    *(Task(language, 60, 30, "hidden", joined=3, weight=0.2) for language in ("en", "zh")),
    *(Task(language, 160, 80, "names", weight=0.2) for language in ("en", "zh")),
    Task("titles", 3000, 500, "icd10cm", joined=4, weight=0.5),
    Task("titles", 30, 300, "icd10cm", joined=2, weight=0.5),
]


class Examples(NamedTuple):
    signals: np.ndarray  # note by signal by candidate
    right: np.ndarray  # note by candidate
    real: np.ndarray  # whether there is a candidate in that place
    diagnoses: np.ndarray  # how many each note has
    ranks: np.ndarray  # the signal of that name


@cache
def rows_of(data, name):
    if name == "titles":  # a diagnosis written just as the table has it, which no set has enough of
        entries = [entry for entry in open_codes("icd10cm") if len(entry.code) <= 6][::5]
        return [{"text": entry.name, "label": entry.code} for entry in entries] * 3
    path = sample_path(name) if name in ("en", "zh") else data / name / "train.csv"
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def table_of(data, task):
    if task.codes == "names":
        names = sorted({label for row in rows_of(data, task.set) for label in row["label"].split("|")})
        return CodeTable.of(Entry(f"#{number:05}", name) for number, name in enumerate(names))
    if task.codes in ("", "hidden"):
        return None
    table = cached_codes(data / task.set / "codes.csv" if task.codes == "table" else task.codes)
    return table.with_level(task.level or None)


def records_of(data, task, table):
    rows, rng = rows_of(data, task.set), np.random.default_rng(task.seed)
    # Reports of later years are longer, so the set with dates is held out by time.
    order = np.arange(len(rows)) if task.learned > 30_000 else rng.permutation(len(rows))

    @cache
    def key(label):
        if task.codes == "hidden":
            return str(int.from_bytes(label.encode()) % (2**61 - 1))
        return (
            table.key(table.at_level(label, task.level) if task.level else label)
            if table
            else disease_key(label)
        )

    ends = np.cumsum(rng.integers(1, task.joined + 1, task.learned + task.held_out))
    groups = [[rows[row] for row in group] for group in np.split(order, ends)[:-1] if len(group)]
    labels = ([label for row in group for label in row["label"].split("|")] for group in groups)
    return Records(
        ["\n".join(row[task.text] for row in group) for group in groups],
        [tuple(dict.fromkeys(map(key, own[:1] if task.principal else own))) for own in labels],
    )


def examples_of(data, task):
    table = table_of(data, task)
    records = records_of(data, task, table)
    learner = ClosedForm(ClosedFormSettings(), READER).with_codes(table).learn([records[: task.learned]])
    solution, columns = learner._solution, {disease: place for place, disease in enumerate(learner.diseases)}

    def column(disease):
        row = table.find(disease) if table else None
        return columns.get(disease, -2 if row is None else len(columns) + row)

    parts = []
    for first in range(task.learned, len(records), 200):
        batch = records[first : first + 200]
        notes = read_features(batch.texts, READER)
        rows = solution.weights.index.rows(notes.vectors.features)
        found = solution.ranker.candidates(notes, rows, solution.weights.scores(notes.vectors, rows)[0])
        truths = zip(found.columns, batch.diagnoses, strict=True)
        right = np.array([np.isin(own, list(map(column, diagnoses))) for own, diagnoses in truths])
        ranks = found.signals[:, found.names.index("rank")]
        parts.append((found.signals, right, found.columns >= 0, list(map(len, batch.diagnoses)), ranks))
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def trained(examples, hidden=HIDDEN, steps=STEPS):
    """The layers of a network fitted to these tasks' examples, with the signals' scaling folded in."""
    rng, parts = np.random.default_rng(0), []
    torch.manual_seed(0)
    for task, (signals, right, real, _, ranks) in examples.items():
        # Most candidates are plainly wrong, so a sample of those does.
        chance = np.where(right, 1, np.clip(8 / np.exp(ranks), 0.1, 1)) * real
        drawn = rng.random(chance.shape) < chance
        parts.append(
            (signals.transpose(0, 2, 1)[drawn], right[drawn], task.weight / chance[drawn] / right.sum())
        )
    inputs, targets, weights = (
        torch.tensor(np.concatenate(part)).float() for part in zip(*parts, strict=True)
    )
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-3
    inputs = (inputs - mean) / spread
    widths = [inputs.shape[1], *hidden, 1]
    layers = [torch.nn.Linear(*pair) for pair in pairwise(widths)]
    network = torch.nn.Sequential(*[part for layer in layers for part in (layer, torch.nn.ReLU())][:-1])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    often = weights.sqrt()  # half of each weight goes into how often an example is drawn
    drawn = rng.choice(len(often), (steps, 1024), p=(often.double() / often.double().sum()).numpy())
    for rows in torch.tensor(drawn):
        logits = network(inputs[rows])[:, 0]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            logits, targets[rows], often[rows] / often.mean()
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        layers[0].weight /= spread
        layers[0].bias -= layers[0].weight @ mean
    return [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in layers]


def scores(layers, examples):
    """MAP over the first 100, and micro-F1 of the selected."""
    shares = expit(log_odds(examples.signals, layers)) * examples.real
    right = np.take_along_axis(examples.right, np.argsort(-shares, axis=1)[:, :100], axis=1)
    precisions = right.cumsum(axis=1) / np.arange(1, right.shape[1] + 1) * right
    selected = shares >= threshold(shares)
    f1 = 2 * (selected & examples.right).sum() / (selected.sum() + examples.diagnoses.sum())
    return (precisions.sum(axis=1) / examples.diagnoses).mean(), f1


def write(layers):
    rounded = [[np.round(part.astype(float), 4).tolist() for part in layer] for layer in layers]
    NETWORK.write_text(json.dumps(rounded, separators=(",", ":")).replace("],", "],\n") + "\n")


if __name__ == "__main__":
    by_task = {task: examples_of(Path(sys.argv[1]), task) for task in TASKS}
    if "--check" in sys.argv:
        for name in ("codiesp", "chip_cdn", "vaers", "ohsumed_ml"):
            layers = trained({task: own for task, own in by_task.items() if task.set != name})
            task = next(task for task in TASKS if task.set == name)
            print(name, *np.round(scores(layers, by_task[task]), 3))
    else:
        write(trained(by_task))
