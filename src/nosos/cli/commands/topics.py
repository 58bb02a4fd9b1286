"""nosos topics: the patient patterns that a topic model has found."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

import nosos
from nosos.cli import options
from nosos.cli.messages import say_each
from nosos.cli.output import check_report, print_json, print_table, say
from nosos.notes.omissions import rows_left_out, sections_left_out
from nosos.runtime.errors import NososError
from nosos.runtime.wording import counted, percent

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
    """Show a topic model's topics, each disease's subtypes, and the links between them."""
    from nosos.methods.topics.knowledge import knowledge_of
    from nosos.reports.page import About, described_data, described_model
    from nosos.reports.topic_examples import Example, best_examples
    from nosos.reports.topics import topic_warnings, write_topics

    if examples and not report:
        raise NososError("Examples are shown only in a report. Add --report FILE.html.")
    model = nosos.load(model_file, sections=sections)
    check_report(report, examples)
    knowledge = knowledge_of(model)
    warnings = topic_warnings(knowledge)
    quoted: dict[int, list[Example]] = {}
    data = f"The model's own {counted(model.info()['notes'], 'note')}"
    if examples:
        source = reading.open(examples, labelled=None)
        quoted, notes, left_out = best_examples(model, source)
        warnings += [*source.remarks, *rows_left_out(source.left_out), *sections_left_out(left_out)]
        data += f". Examples from {described_data([examples], notes)}"
    say_each(warnings)
    if report:
        about = About(described_model(model.info(), model_file), data, warnings, quotes_notes=bool(examples))
        write_topics(report, knowledge, model.info(), quoted, about)
        say(f"Wrote {report}." + (" It quotes notes, so treat it as patient data." if examples else ""))
    if json:
        print_json(knowledge.as_json())
    else:
        _print(knowledge)


def _print(knowledge: "Knowledge") -> None:
    """Topics are numbered from 1, as in the report."""
    owners = {one.topic: f"{one.label} ({percent(one.share)})" for one in knowledge.subtypes}
    print_table(
        ["topic", "notes", "coherence", "subtype of", "words"],
        (
            (
                topic.id + 1,
                percent(topic.share),
                "" if topic.held_out_coherence is None else f"{topic.held_out_coherence:.2f}",
                owners.get(topic.id, ""),
                ", ".join(topic.words[:10]),
            )
            for topic in knowledge.topics
        ),
    )
    if not knowledge.tested_notes:
        return
    tested = counted(knowledge.tested_notes, "unseen note")
    print(f"\n{counted(len(knowledge.findings), 'finding')} held on {tested}.")
    if not knowledge.findings:
        print("A disease needs about 20 notes before even a perfect link can pass the test.")
        return
    print()
    print_table(
        ["disease", "topic", "link", "log odds ratio", "interval"],
        (
            (
                one.label,
                one.topic + 1,
                "risk" if one.effect > 0 else "protective",
                f"{one.effect:.1f}",
                f"{one.low:.1f} to {one.high:.1f}",
            )
            for one in sorted(knowledge.findings, key=lambda one: (one.label, -one.effect))
        ),
    )
