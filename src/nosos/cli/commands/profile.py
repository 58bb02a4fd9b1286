"""nosos profile: what a model has learned about each disease."""

from typing import Annotated, Any

from typer import Argument

import nosos
from nosos.cli import options
from nosos.cli.messages import say_each
from nosos.cli.output import check_report, print_json, print_table, printable, say
from nosos.reports.profile_tables import leading, name_of, tables_of
from nosos.runtime.wording import counted

_MOST_ROWS = 25


def profile(
    model_file: options.ModelFile,
    disease: Annotated[str | None, Argument(metavar="[DISEASE]", help="By default, all in brief.")] = None,
    json: options.Json = False,
    report: options.Report = None,
) -> None:
    """Show the findings, fields and look-alikes of each disease, from the model's counts alone."""
    model = nosos.load(model_file)
    check_report(report)
    profiles = nosos.profile(model, disease)
    say_each(profiles["warnings"])
    if report:
        from nosos.reports.profiles import write_profiles

        write_profiles(report, profiles, model.info(), model_file)
        say(f"Wrote {report}.")
    if json:
        print_json(profiles)
    elif disease is None:
        _print_brief(profiles["diseases"])
    else:
        _print_whole(*profiles["diseases"])


def _print_brief(diseases: list[dict[str, Any]]) -> None:
    for disease in diseases:
        words = ", ".join(leading(disease, 5)) or "nothing stands out"
        like = "".join(f"; looks like {name_of(other)}" for other in disease["look_alikes"][:1])
        print(printable(f"{name_of(disease)} ({counted(disease['notes'], 'note')}): {words}{like}"))


def _print_whole(disease: dict[str, Any]) -> None:
    print(printable(f"{name_of(disease)}: {counted(disease['notes'], 'note')}."))
    for other in disease["look_alikes"]:
        print(
            printable(
                f"Looks like {name_of(other)}: both mention {', '.join(map(name_of, other['shared']))}."
            )
        )
    if not (tables := list(tables_of(disease))):
        print("Nothing stands out yet: its notes are too few, or too like the others.")
    for table in tables:
        print()
        print_table(table.header, map(table.row, table.entries[:_MOST_ROWS]))
    if not all(entry.get("exact", True) for table in tables for entry in table.entries[:_MOST_ROWS]):
        print("\n≤: for a term of over two words or Chinese characters, the model knows only an upper bound.")
