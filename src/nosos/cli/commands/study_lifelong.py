"""nosos study lifelong: the E²MC paper's tables and figures."""

from pathlib import Path
from typing import Annotated

from typer import Option

from nosos.cli import options
from nosos.cli.messages import say_each
from nosos.cli.output import print_json, print_table, say
from nosos.cli.study_notes import Folder, read_study
from nosos.notes.omissions import rows_left_out


@options.reads_notes
def study_lifelong(
    file: options.NotesFile,
    output: Folder = Path("lifelong-study"),
    test: Annotated[
        str | None, Option(metavar="FILE", help="Test on these notes, not on a fifth of FILE.")
    ] = None,
    by: Annotated[str | None, Option(metavar="COL", help="A stage for each value of this column.")] = None,
    stages: Annotated[
        int | None, Option(metavar="N", min=2, help="By default 4 diseases a stage, in up to 10.")
    ] = None,
    method: Annotated[list[str] | None, Option(metavar="NAME", help="Only this method. Repeatable.")] = None,
    part: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only methods, ablations or memory. Repeatable.")
    ] = None,
    memory: Annotated[
        list[int] | None, Option(metavar="N", min=1, help="A memory size to sweep. Repeatable.")
    ] = None,
    seeds: Annotated[
        int, Option(metavar="N", min=1, max=100, help="Each deals the diseases and trains anew.")
    ] = 3,
    json: options.Json = False,
    assignments: options.Assignments = None,
    lexicon: options.Lexicon = None,
    tagger: options.TaggerFolder = None,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Teach each method stage by stage, and compare how much it learns and forgets."""
    from nosos.reports.lifelong import scores_table, write_lifelong_study
    from nosos.reports.page import described_data
    from nosos.studies.lifelong import EXPERIMENTS, MEMORY_SIZES, METHODS, LifelongStudy
    from nosos.studies.runner import write_json
    from nosos.studies.stages import ordered_tasks, random_tasks, train_test_split

    spellings: dict[str, str] = {}
    train, tested, warnings = read_study(file, test, output / "lifelong", spellings, reading, by)
    if tested is None:
        train, tested = train_test_split(train)
    splits = [
        ordered_tasks(train, tested, stages) if by else random_tasks(train, tested, stages, seed)
        for seed in range(seeds)
    ]
    tasks = splits[0]
    unused = rows_left_out(
        {"a test note of no stage": len(tested.groups) - sum(len(task.test) for task in tasks)}
    )
    say_each(unused)
    rules = options.assigned(None, sections=sections, lexicon=lexicon, tagger=tagger)
    implied = [name for name, given in (("methods", method), ("memory", memory)) if given]
    study = LifelongStudy(splits, output, options.assigned(assignments), rules, spellings)
    results = study.run(part or implied or EXPERIMENTS, method or METHODS, memory or MEMORY_SIZES)
    results["warnings"] = warnings + unused
    data = described_data(filter(None, [file, test]), sum(len(task.train) + len(task.test) for task in tasks))
    write_json(output / "lifelong.json", results)
    write_lifelong_study(output / "lifelong.html", results, data)
    if json:
        print_json(results)
    elif scored := {**results["methods"], **results["ablations"]}:
        print_table(*scores_table(scored))
    say(f"Wrote lifelong.html and lifelong.json in {output}.")
