"""nosos demo: the whole job on the bundled sample."""

import shlex
import sys
from importlib.util import find_spec
from itertools import chain, cycle
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import nosos
from nosos.cli.commands.diagnose import diagnose
from nosos.cli.commands.learn import learn
from nosos.cli.commands.watch import watch
from nosos.cli.output import print_table, printable, results_stream, write_csv
from nosos.runtime.errors import NososError
from nosos.sample import sample_path

STAGES = 3
CAVEAT = "The notes are synthetic and model-written, so these scores say nothing about real ones."
NOTES = {
    "en": "Woke at 3 am with a hot, swollen big toe after beer and steak. No fever, no injury.",
    "zh": "夜间突发右脚大脚趾红肿剧痛，昨晚喝啤酒吃海鲜。无发热，否认外伤。",
}
UNLEARNED_NOTES = {
    "en": "Right lower abdominal pain and vaginal bleeding. Missed her period.",
    "zh": "右下腹痛伴阴道流血，停经六周。",
}
# A sentence to add to a note, and the further diagnosis that it stands for.
COMORBIDITIES = {
    "en": [
        (" On amlodipine for blood pressure.", "Hypertension"),
        (" Pulse irregular, on apixaban.", "Atrial fibrillation"),
        (" Smokes 20 a day.", "Tobacco dependence"),
    ],
    "zh": [
        ("长期服氨氯地平降压。", "高血压"),
        ("心律绝对不齐，服华法林。", "心房颤动"),
        ("每天吸烟20支。", "烟草依赖"),
    ],
}
_MARK = ".nosos-demo"

Rows = list[tuple[str, str, str]]  # id, text, label


def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write its files.")] = Path("nosos-demo"),
    language: Annotated[Literal["en", "zh"], Option(help="The sample's language.")] = "en",
) -> None:
    """Learn the bundled sample in stages, notice a new disease, diagnose, code, and write a report."""
    from nosos.reports.evaluation import write_evaluation

    stages, held_out = _split(language)
    files = _fresh_files(folder)
    model_file, report = files["demo.nosos"], files["report.html"]
    print("The sample is synthetic and model-written. A first run also compiles some loops.")

    _heading("Learn diseases in stages, with no old note at hand")
    stage_files = [_written(files[f"stage{n}.csv"], stage) for n, stage in enumerate(stages, 1)]
    for file in stage_files:
        _show("learn", model_file, file)
        learn(model_file, [str(file)])

    _heading("Diagnose a note, with the evidence")
    _diagnose(model_file, NOTES[language])

    _heading("It says when a note fits nothing that it knows")
    _diagnose(model_file, UNLEARNED_NOTES[language])

    _heading("Notice a new disease among unlabelled notes, name it, and learn it")
    _notice(files["clinic.nosos"], files["new.csv"], stage_files, stages[-1], held_out)

    _heading("Score it on notes that it has not seen")
    model, test = nosos.load(model_file), _written(files["test.csv"], held_out)
    _show("evaluate", model_file, test, "--report", report)
    write_evaluation(
        report, nosos.evaluate(model, nosos.open_notes(test)), model.info(), CAVEAT, model_file=model_file
    )
    print(printable(f"Wrote {report}."))

    _heading("Suggest all the codes of a record")
    _code(files["coder.nosos"], files["coded.csv"], list(chain(*stages)), language)

    if all(map(find_spec, ("torch", "gensim"))):
        _compare_forgetting(stages, held_out)
        _discover(files["topics.nosos"], files["topics.html"], stage_files)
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
    names += ["clinic.nosos", "new.csv", "coder.nosos", "coded.csv"]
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


def _notice(model_file: Path, file: Path, stage_files: list[Path], last_stage: Rows, held_out: Rows) -> None:
    """Another model learns all but the last disease, whose notes then arrive among others."""
    disease = last_stage[-1][2]
    _show("learn", model_file, *stage_files, "--where", condition := f"label!={disease}")
    learn(model_file, [str(stage) for stage in stage_files], where=[condition])
    arrivals = held_out + [row for row in last_stage if row[2] == disease]
    _written(file, [(id, text, "") for id, text, _ in arrivals])
    _show("watch", model_file, file)
    watch(model_file, [str(file)])
    for cluster in nosos.watch(nosos.load(model_file), nosos.open_notes(file))["clusters"][:1]:
        _show("watch", model_file, file, "--learn", naming := f"{cluster['key']}={disease}")
        watch(model_file, [str(file)], learn=[naming])


def _code(model_file: Path, file: Path, rows: Rows, language: str) -> None:
    further = COMORBIDITIES[language]
    coded = [
        (id, text + sentence, f"{label}|{other}".rstrip("|"))
        for (id, text, label), (sentence, other) in zip(rows, cycle([*further, ("", ""), ("", "")]))
    ]
    table = sample_path(language).with_stem(f"{language}-codes")
    _show("learn", model_file, _written(file, coded), "--codes", table)
    learn(model_file, [str(file)], codes=str(table))
    _diagnose(model_file, NOTES[language] + further[0][0] + further[2][0])


def _diagnose(model_file: Path, note: str) -> None:
    _show("diagnose", model_file, "--explain", "--note", note)
    diagnose(model_file, note=note, explain=True, format="table")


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
