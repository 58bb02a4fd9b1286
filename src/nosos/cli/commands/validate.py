"""nosos validate: from one export, how well a model of it will do."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from nosos.cli import learning_options, options
from nosos.cli.messages import say_each
from nosos.cli.output import check_report, print_json, refuse_to_overwrite, say, write_spreadsheet
from nosos.cli.scores import By, print_scores
from nosos.runtime.errors import NososError
from nosos.runtime.files import check_writable
from nosos.runtime.wording import counted


@options.reads_notes
def validate(
    files: options.NotesFiles,
    by: By = None,
    split: Annotated[
        Literal["time", "folds"] | None, Option(help="By default time if there are dates, else folds.")
    ] = None,
    folds: Annotated[int, Option(metavar="N", help="How many folds.")] = 5,
    json: options.Json = False,
    report: options.Report = None,
    worklist: Annotated[
        Path | None,
        Option(metavar="FILE.xlsx|.csv", help="Also list the records whose diagnosis looks wrong."),
    ] = None,
    method: learning_options.Method = None,
    encoder: learning_options.Encoder = None,
    topics: learning_options.Topics = None,
    seed: learning_options.Seed = None,
    assignments: options.Assignments = None,
    lexicon: options.Lexicon = None,
    tagger: options.TaggerFolder = None,
    codes: learning_options.Codes = None,
    level: learning_options.Level = None,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Estimate how well a model of these notes will do on new ones. No model is saved."""
    from nosos.analysis.splits import described_split
    from nosos.analysis.validate import Validation

    check_report(report, *files)
    _check_worklist(worklist, report, *files, lexicon, codes)
    named = {"method": method, "encoder": encoder, "topics": topics, "seed": seed, "sections": sections}
    choices = options.assigned(assignments, **named, lexicon=lexicon, tagger=tagger, codes=codes, level=level)
    sources = [reading.open(file, labelled=True) for file in files]
    say_each(f"Reading {description}." for description in dict.fromkeys(own.description for own in sources))
    validation = Validation(sources, None, choices, list(dict.fromkeys(by or ())), folds, bool(worklist))
    scores = validation.scores(split)
    say_each(scores["warnings"])
    if worklist:
        columns = validation.worklist()
        write_spreadsheet(worklist, list(columns), zip(*columns.values(), strict=True))
        scores["worklist"] = len(columns["id"])
        say(f"Wrote {worklist}: {counted(scores['worklist'], 'record')} to check. Treat it as patient data.")
    if report:
        from nosos.reports.evaluation import write_validation

        write_validation(report, scores)
        say(f"Wrote {report}.")
    if json:
        print_json(scores)
    else:
        print(described_split(scores["split"]))
        print_scores(scores)


def _check_worklist(worklist: Path | None, report: Path | None, *inputs: Path | str | None) -> None:
    """Before the slow part."""
    for output in filter(None, (worklist, report)):
        check_writable(output)
    if worklist and worklist.suffix.lower() not in (".xlsx", ".csv"):
        raise NososError("Give --worklist a name that ends in .xlsx or .csv.")
    if worklist and report and worklist.resolve() == report.resolve():
        raise NososError("Give --worklist and --report different names.")
    refuse_to_overwrite(worklist, *inputs)
