"""nosos topics: the patient patterns that a topic model has found."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

import nosos
from nosos.cli import options
from nosos.cli.output import check_report, counted, print_json, print_table, say
from nosos.runtime.errors import NososError

if TYPE_CHECKING:
    from nosos.methods.topics.knowledge import Knowledge


@options.reads_notes
def topics(
    model_file: options.ModelFile,
    json: options.Json = False,
    report: options.Report = None,
    examples: Annotated[
        str | None,
        Option(metavar="FILE", help="Quote each topic's best examples from these notes in the report."),
    ] = None,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Show a topic model's topics, and the diseases that go with each."""
    from nosos.methods.topics.knowledge import knowledge_of

    if examples and not report:
        raise NososError("Examples are shown only in a report. Add --report FILE.html.")
    model = nosos.load(model_file, sections=sections)
    check_report(report, examples)
    knowledge = knowledge_of(model)
    if report:
        from nosos.reports.topics import best_examples, write_topics

        notes = reading.open(examples) if examples else ()
        write_topics(report, knowledge, model.info(), best_examples(model, notes))
        say(f"Wrote {report}." + (" It quotes notes, so treat it as patient data." if examples else ""))
    if json:
        print_json(knowledge.as_json())
    else:
        _print(knowledge)


def _print(knowledge: "Knowledge") -> None:
    rows = [(t.id, f"{t.share:.0%}", f"{t.coherence:.2f}", ", ".join(t.words[:10])) for t in knowledge.topics]
    print_table(["topic", "notes", "coherence", "words"], rows)
    tested = counted(knowledge.tested_notes, "unseen note")
    print(f"\n{counted(len(knowledge.findings), 'finding')} held on {tested}.")
    if not knowledge.findings:
        print("A disease needs about 20 notes before even a perfect link can pass the test.")
    else:
        print()
        print_table(
            ["disease", "topic", "link", "log odds ratio", "interval"],
            (
                (
                    f.label,
                    f.topic,
                    "risk" if f.effect > 0 else "protective",
                    f"{f.effect:.1f}",
                    f"{f.low:.1f} to {f.high:.1f}",
                )
                for f in sorted(knowledge.findings, key=lambda f: (f.label, -f.effect))
            ),
        )
