"""nosos evaluate: how well a model does on labelled notes."""

from typing import Any

import nosos
from nosos.cli import options
from nosos.cli.messages import say_left_out, say_sections
from nosos.cli.output import check_report, counted, listed, print_json, print_table, say


@options.reads_notes
def evaluate(
    model_file: options.ModelFile,
    file: options.NotesFile,
    json: options.Json = False,
    report: options.Report = None,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Score a model on labelled notes that it has not learned."""
    model = nosos.load(model_file, sections=sections)
    check_report(report, file)
    scores = nosos.evaluate(model, reading.open(file, labelled=True))
    say_left_out(scores["left_out"])
    say_sections(scores["sections_left_out"])
    if unknown := scores["unknown_diseases"]:
        say(f"Counted as misses, since the model never learned them: {listed(unknown)}.")
    if learned := scores["already_learned"]:
        say(f"The model has learned {learned:,} of these notes, so the scores flatter it.")
    if report:
        from nosos.reports.evaluation import write_evaluation

        write_evaluation(report, scores, model.info())
        say(f"Wrote {report}.")
    if json:
        print_json(scores)
    else:
        _print_scores(scores)


def _print_scores(scores: dict[str, Any]) -> None:
    print(f"{counted(scores['notes'], 'note')}, of which the model was unsure of {scores['uncertain']:,}.\n")
    names = {"accuracy": "accuracy", "macro_f1": "macro-F1", "top3_accuracy": "top-3 accuracy"}
    rows = [
        (name, f"{scores[key]:.3f}", "{:.3f} to {:.3f}".format(*scores["intervals"][key]))
        for key, name in names.items()
    ]
    rows.append(("calibration error", f"{scores['ece']:.3f}", ""))
    if differential := scores.get("differential"):
        rows.append(
            (
                f"in the {differential['stated_coverage']:.0%} differential",
                f"{differential['coverage']:.3f}",
                "",
            )
        )
        rows.append(("diseases in it, on average", f"{differential['mean_size']:.1f}", ""))
    print_table(["score", "value", "95% interval"], rows)
    for header, records in (
        (["disease", "notes", "precision", "recall", "F1"], scores["diseases"]),
        (["stage", "diseases", "notes", "accuracy"], scores["stages"]),
        (["disease", "taken for", "notes"], scores["confusions"]),
    ):
        if records:
            print()
            print_table(header, ([_shown(value) for value in record.values()] for record in records))


def _shown(value: object) -> object:
    return f"{value:.3f}" if isinstance(value, float) else "" if value is None else value
