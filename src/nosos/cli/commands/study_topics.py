"""nosos study topics: the ENTM paper's tables and figures."""

from pathlib import Path
from typing import Annotated

from typer import Option

from nosos.cli import options
from nosos.cli.output import print_json, print_table, say
from nosos.cli.study_notes import Folder, read_study


@options.reads_notes
def study_topics(
    file: options.NotesFile,
    output: Folder = Path("topic-study"),
    test: Annotated[
        str | None, Option(metavar="FILE", help="Test on these notes, in place of folds.")
    ] = None,
    topics: Annotated[str | None, Option(metavar="K", help="The number of topics, or auto.")] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="The teacher, and the transformer to fine-tune.")
    ] = None,
    folds: Annotated[int, Option(metavar="N", min=2, help="Of the cross-validation.")] = 5,
    part: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only tables, grid or perplexity. Repeatable.")
    ] = None,
    row: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this row of the tables. Repeatable.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Of the folds and the methods.")] = 0,
    json: options.Json = False,
    assignments: options.Assignments = None,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Compare ENTM with its baselines and ablations: accuracy, coherence, loss weights and perplexity."""
    from nosos.reports.page import described_data
    from nosos.reports.topic_study import tables, write_topic_study
    from nosos.studies.runner import write_json
    from nosos.studies.topic_folds import Fold, cross_validation
    from nosos.studies.topics import PARTS, Study

    train, tested, warnings = read_study(file, test, output / "topics", {}, reading)
    split = [Fold(train.notes, tested.notes)] if tested else cross_validation(train, folds, seed)
    settings = options.assigned(assignments, topics=topics, encoder=encoder, seed=seed or None)
    study = Study(
        split, output, settings, sections or "admission", lambda: cross_validation(train, folds, seed)[0]
    )
    results = study.run(part or (["tables"] if row else PARTS), row or ()) | {"warnings": warnings}
    data = described_data(filter(None, [file, test]), sum(map(len, split[0])))
    write_json(output / "topics.json", results)
    write_topic_study(output / "topics.html", results, data)
    if json:
        print_json(results)
    else:
        for title, (header, *rows) in tables(results).items():
            print(f"{title}\n")
            print_table(header, rows)
            print()
    say(f"Wrote topics.html and topics.json in {output}.")
