"""nosos evaluate: how well a model does on labelled notes."""

import nosos
from nosos.cli import options
from nosos.cli.messages import say_each
from nosos.cli.output import check_report, print_json, say
from nosos.cli.scores import By, print_scores


@options.reads_notes
def evaluate(
    model_file: options.ModelFile,
    file: options.NotesFile,
    by: By = None,
    json: options.Json = False,
    report: options.Report = None,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Score a model on labelled notes that it has not learned."""
    model = nosos.load(model_file, sections=sections)
    check_report(report, file)
    scores = nosos.evaluate(model, reading.open(file, labelled=True), by=by or ())
    say_each(scores["warnings"])
    if report:
        from nosos.reports.evaluation import write_evaluation

        write_evaluation(report, scores, model.info(), model_file=model_file)
        say(f"Wrote {report}.")
    if json:
        print_json(scores)
    else:
        print_scores(scores)
