"""nosos study topics: the ENTM paper's tables and figures."""

from pathlib import Path
from typing import Annotated

from typer import Option

import nosos
from nosos.cli import options
from nosos.cli.messages import say_left_out
from nosos.cli.output import print_json, print_table, say


def study_topics(
    file: options.NotesFile,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="For the results. A study resumes here.")
    ],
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
    text: options.TextColumns = None,
    label: options.LabelColumn = None,
    id: options.IdColumn = None,
    patient: options.PatientColumn = None,
    encoding: options.Encoding = None,
    commonest: options.Commonest = None,
    sections: options.SectionsChoice = None,
) -> None:
    """Compare ENTM with its baselines and ablations: accuracy, coherence, loss weights and perplexity."""
    from nosos.methods.protocol import Batch
    from nosos.reports.topic_study import tables, write_topic_study
    from nosos.studies.runner import write_json
    from nosos.studies.topic_folds import Fold, cross_validation, usable
    from nosos.studies.topics import PARTS, Study

    def read(path: str) -> tuple[Batch, list[str]]:
        source = nosos.open_notes(
            path,
            text=text or (),
            label=label,
            id=id,
            patient=patient,
            encoding=encoding,
            commonest=commonest,
            labelled=True,
        )
        notes, patients = usable(rows := source.read())
        say_left_out({**source.left_out, "no text or no diagnosis": len(rows) - len(patients)})
        return notes, patients

    notes, patients = read(file)
    split = [Fold(notes, read(test)[0])] if test else cross_validation(notes, patients, folds, seed)
    settings = options.assigned(assignments, topics=topics, encoder=encoder, seed=seed or None)
    results = Study(split, output, settings, sections or "admission").run(
        part or (["tables"] if row else PARTS), row or ()
    )
    write_json(output / "topics.json", results)
    write_topic_study(output / "topics.html", results)
    if json:
        print_json(results)
    else:
        for title, (header, *rows) in tables(results).items():
            print(f"{title}\n")
            print_table(header, rows)
            print()
    say(f"Wrote topics.html and topics.json in {output}.")
