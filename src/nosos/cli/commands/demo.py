"""nosos demo: the whole job on the bundled sample."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import nosos
from nosos.cli.commands.diagnose import diagnose
from nosos.cli.commands.learn import learn
from nosos.cli.output import print_table, printable, results_stream, write_csv
from nosos.runtime.errors import NososError
from nosos.sample import sample_path

STAGES = 3
CAVEAT = "The notes are synthetic and model-written, so these scores say nothing about real ones."
NOTES = {
    "en": "Woke at 3 am with a hot, swollen big toe after beer and steak. No fever, no injury.",
    "zh": "夜间突发右脚大脚趾红肿剧痛，昨晚喝啤酒吃海鲜。无发热，否认外伤。",
}
_MARK = ".nosos-demo"

Rows = list[tuple[str, str, str]]  # id, text, label


def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write its files.")] = Path("nosos-demo"),
    language: Annotated[Literal["en", "zh"], Option(help="The sample's language.")] = "en",
) -> None:
    """Learn the bundled sample in stages, diagnose a note, and write a report."""
    from nosos.reports.evaluation import write_evaluation

    stages, held_out = _split(language)
    files = _fresh_files(folder)
    model_file, report = files["demo.nosos"], files["report.html"]
    print("The sample is synthetic and model-written. A first run also compiles some loops.")

    _heading("Learn diseases in stages, with no old note at hand")
    for number, stage in enumerate(stages, 1):
        _show("learn", model_file, file := _written(files[f"stage{number}.csv"], stage))
        learn(model_file, [str(file)])

    _heading("Diagnose a note, with the evidence")
    _show("diagnose", model_file, "--explain", "--note", NOTES[language])
    diagnose(model_file, note=NOTES[language], explain=True, format="table")

    _heading("Score it on notes that it has not seen")
    model, test = nosos.load(model_file), _written(files["test.csv"], held_out)
    _show("evaluate", model_file, test, "--report", report)
    write_evaluation(report, nosos.evaluate(model, nosos.open_notes(test)), model.info(), CAVEAT)
    print(printable(f"Wrote {report}."))

    if all(map(find_spec, ("torch", "gensim"))):
        _compare_forgetting(stages, held_out)
        _discover(
            files["topics.nosos"], files["topics.html"], [files[f"stage{n + 1}.csv"] for n in range(STAGES)]
        )
    else:
        print('\nTo see the two papers\' methods here too, run: pip install ".[neural]"')

    _heading("Next")
    print(printable(f"Open the report: {report.resolve().as_uri()}"))
    print(printable(f"Open the page:   nosos serve {shlex.quote(str(model_file))}"))
    if not find_spec("fastapi"):
        print('The page needs:  pip install ".[server]"')


def _split(language: str) -> tuple[list[Rows], Rows]:
    notes = nosos.read_notes(sample_path(language))
    rows = list(zip(notes.ids or [], notes.texts, notes.labels or [], strict=True))
    learned = [row for place, row in enumerate(rows) if place % 5]
    size = len(learned) // STAGES  # the sample is grouped by disease
    return [learned[stage * size : (stage + 1) * size] for stage in range(STAGES)], rows[::5]


def _fresh_files(folder: Path) -> dict[str, Path]:
    """The demo replaces only files that it wrote itself."""
    names = ["demo.nosos", "topics.nosos", "report.html", "topics.html", "test.csv"]
    files = {name: folder / name for name in names + [f"stage{n + 1}.csv" for n in range(STAGES)]}
    if not (folder / _MARK).exists() and (taken := [file for file in files.values() if file.exists()]):
        raise NososError(f"The demo would replace {taken[0]}. Give it a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()
    for file in files.values():
        file.unlink(missing_ok=True)
    return files


def _written(file: Path, rows: Rows) -> Path:
    with results_stream(file, "csv") as stream:
        write_csv(stream, [("id", "text", "label"), *rows])
    return file


def _compare_forgetting(stages: list[Rows], held_out: Rows) -> None:
    _heading("A network that is only fine-tuned forgets. E²MC remembers")
    first = [row for row in held_out if row[2] in {label for _, _, label in stages[0]}]
    _, texts, labels = zip(*first, strict=True)
    table = []
    for method in ("finetune", "e2mc", "closed-form"):
        model = nosos.Model() if method == "closed-form" else nosos.Model(method, min_steps=30)
        row = [method]
        for stage in stages:
            model.learn([text for _, text, _ in stage], [label for _, _, label in stage])
            row.append(str(round(nosos.evaluate(model, texts, labels)["accuracy"] * len(first))))
        table.append([*row, str(model.info()["notes_kept"])])
    print(f"Of {len(first)} unseen notes of the first stage's diseases, how many each method gets right:\n")
    print_table(["method", *(f"after stage {n + 1}" for n in range(STAGES)), "notes kept"], table)


def _discover(model_file: Path, report: Path, files: list[Path]) -> None:
    from nosos.cli.commands.topics import topics

    _heading("Find the patient patterns behind each disease")
    _show("learn", model_file, *files, "--method", "entm", "--topics", 12)
    learn(model_file, [str(file) for file in files], method="entm", topics="12")
    _show("topics", model_file, "--report", report)
    topics(model_file, report=report)


def _heading(text: str) -> None:
    print(f"\n== {text} ==\n")


def _show(*arguments: object) -> None:
    print(printable("$ nosos " + shlex.join(map(str, arguments))))
    sys.stdout.flush()  # so that it comes before the command's messages on standard error
