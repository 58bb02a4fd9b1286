"""Time and memory beside the peers, and beside another version: python benchmarks/speed.py DATA [PART...]

Cells give seconds, with CPU seconds in brackets. The peers need `pip install fasttext-wheel`, and the parts
from `diseases` on compare with the version in `--baseline`, if one is given.
"""

import sys
from pathlib import Path

from formats import WRITERS
from peers import CONTENDERS
from processes import NOSOS, apart, cost, run_parts, timed
from sets import in_parts, read, spliced, write

from nosos.analysis.metrics import accuracy
from nosos.cli.output import print_table

PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
SHORT_NOTES = 200_000


def short_notes(data):
    """Notes to learn, and as many to diagnose that are made from test notes."""
    return [spliced(*read(data, "haodf40", part), SHORT_NOTES) for part in ("train", "test")]


def _through_python(name, train, test):
    if name == "nosos":  # loads its compiled loops, as the others load theirs on import
        warm = CONTENDERS[name]()
        warm.learn(*(column[:20_000] for column in train))
        warm.diagnose(train[0][:20_000])
    contender, ranked = CONTENDERS[name](), []
    costs = cost(contender.learn, *train), cost(lambda: ranked.extend(contender.diagnose(test[0])))
    return costs, accuracy(test[1], [own[0] if own else "" for own in ranked])


def _beside(folders, peer):
    notes = short_notes(folders.data)
    (ours, right), (theirs, peer_right) = (apart(_through_python, name, *notes) for name in ("nosos", peer))
    _print_ratios(peer, ["learn", "diagnose"], ours, theirs)
    print(f"Accuracy: {right:.3f} for nosos, and {peer_right:.3f} for {peer}")


def python(folders):
    """200,000 short notes through Python, beside fastText."""
    _beside(folders, "fastText")


def svm(folders):
    """The same beside the SVM, which takes minutes."""
    _beside(folders, "SVM")


def commands(folders):
    """200,000 short notes from file to file, beside fastText, which retrains to add notes."""
    notes, unseen = short_notes(folders.data)
    more = spliced(*read(folders.data, "haodf40"), 1_000, seed=1)
    train, test, added, both = (
        write(folders.scratch / f"{number}.csv", parts)
        for number, parts in enumerate([[notes], [unseen], [more], [notes, more]])
    )

    def steps(program, model, addition):
        yield timed(*program, "learn", model, train)
        yield timed(*program, "diagnose", model, test)
        yield min(timed(*program, "diagnose", model, "--note", "咳嗽三天，喉咙痛，无发热") for _ in range(3))
        yield timed(*program, "learn", model, addition)

    ours = [*steps(NOSOS, folders.scratch / "ours.nosos", added)]
    theirs = [*steps([*PEERS, "fastText"], folders.scratch / "theirs.bin", both)]
    _print_ratios("fastText", ["learn", "diagnose", "one note, best of 3", "add 1,000 notes"], ours, theirs)


def growth(folders):
    """The commands on ten times as many short notes."""
    costs, source = [], read(folders.data, "haodf40")
    for count in (SHORT_NOTES // 2, 5 * SHORT_NOTES):
        file, model = (
            write(folders.scratch / "notes.csv", in_parts(source, count)),
            folders.scratch / str(count),
        )
        costs.append([timed(*NOSOS, command, model, file) for command in ("learn", "diagnose")])
    _print_ratios("1,000,000 notes", ["learn", "diagnose"], *costs, ours="100,000 notes")


def _beside_baseline(folders, steps):
    """`steps` takes a function that times a nosos command, and a path for a model. It gives named costs."""

    def costs(source, model):
        return steps(lambda *command: timed(*NOSOS, *command, source=source), folders.scratch / model)

    ours = costs(None, "ours.nosos")
    if folders.baseline:
        _print_ratios("baseline", ours, ours.values(), costs(folders.baseline, "baseline.nosos").values())
    else:
        print_table(["", "nosos"], ours.items())
    for model in sorted(folders.scratch.glob("*.nosos")):
        print(f"{model.name} has {model.stat().st_size / 1e6:.0f} MB")
        model.unlink()


def _learn_and_add_one(folders, source, count, diseases):
    file = write(folders.scratch / "notes.csv", in_parts(source, count, diseases))
    note = spliced(*source, 1, diseases, seed=count)
    one = write(folders.scratch / "one.csv", [note])
    _beside_baseline(
        folders,
        lambda run, model: {
            "learn": run("learn", model, file),
            "add one note": run("learn", model, one),
            "diagnose one note": run("diagnose", model, "--note", note[0][0]),
        },
    )


def diseases(folders):
    """50,000 Russian notes of 5,000 diseases."""
    _learn_and_add_one(folders, read(folders.data, "rumedtop3"), 50_000, 5_000)


def batch(folders):
    """100,000 Chinese notes of 1,000 diseases, and as many to diagnose."""
    train, test = (
        write(folders.scratch / f"{part}.csv", in_parts(read(folders.data, "haodf40", part), 100_000, 1_000))
        for part in ("train", "test")
    )
    _beside_baseline(
        folders,
        lambda run, model: {"learn": run("learn", model, train), "diagnose": run("diagnose", model, test)},
    )


def long(folders):
    """100,000 long English notes."""
    _learn_and_add_one(folders, read(folders.data, "tcga"), 100_000, None)


def reading(folders):
    """`nosos check` on 50,000 short notes, as text files and as a FHIR export."""
    notes = spliced(*read(folders.data, "neiss"), 50_000)
    paths = {name: WRITERS[name](folders.scratch / name, *notes) for name in ("text files", "FHIR")}
    _beside_baseline(folders, lambda run, _: {name: run("check", path) for name, path in paths.items()})


def _print_ratios(other, steps, own_costs, other_costs, ours="nosos"):
    rows = zip(steps, own_costs, other_costs, strict=True)
    print_table(["", ours, other, "ratio"], ([step, own, its, its.times(own)] for step, own, its in rows))


if __name__ == "__main__":
    run_parts(__doc__, python, svm, commands, growth, diseases, batch, long, reading)
