"""nosos watch: groups of notes that no learned disease explains, and drift."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import nosos
from nosos.analysis import watch_wording as wording
from nosos.cli import options
from nosos.cli.messages import say_each, say_saved
from nosos.cli.output import check_report, print_json, print_table, printable, say
from nosos.notes.options import flag
from nosos.runtime.errors import NososError
from nosos.runtime.wording import counted, listed, percent


@options.reads_notes
def watch(
    model_file: options.ModelFile,
    files: options.NotesFiles,
    json: options.Json = False,
    report: options.Report = None,
    learn: Annotated[
        list[str] | None,
        Option(metavar="KEY=NAME", help="Learn the group with this key as the disease NAME. Repeatable."),
    ] = None,
    without: Annotated[
        list[str] | None, Option(metavar="ID", help="With --learn, leave out this note. Repeatable.")
    ] = None,
    *,
    reading: options.Reading,
) -> None:
    """Find groups of new notes that no learned disease explains, and what else has changed."""
    if without and not learn:
        raise NososError("--without leaves a note out of a group that is learned, so it needs --learn.")
    check_report(report, *files)
    sources = [reading.open(file) for file in files]
    model = nosos.load(model_file)
    found = nosos.watch(model, sources)
    say_each(found["warnings"])
    if report:
        from nosos.reports.watch import write_watch

        write_watch(report, found, model.info(), model_file, files)
        say(f"Wrote {report}.")
    if json:
        print_json(found)
    if learn:
        _learn(model_file, sources, _named(found["clusters"], learn), set(without or ()))
    elif not json:
        _print(found, ["nosos", "watch", str(model_file), *files, *_flags(reading)])


def _named(clusters: list[dict[str, Any]], assignments: list[str]) -> list[tuple[dict[str, Any], str]]:
    by_key, named = {cluster["key"]: cluster for cluster in clusters}, []
    for key, _, name in (assignment.partition("=") for assignment in assignments):
        if name.strip() in ("", "NAME"):
            raise NososError("Give the disease a name, as in --learn '3fa9c1=Gout'.")
        if key not in by_key:
            raise NososError(
                f"No group has the key {key}. The model or the notes may have changed since it was shown. "
                "Run the command without --learn to see today's groups."
            )
        named.append((by_key[key], name))
    return named


def _learn(
    model_file: Path, sources: Any, named: list[tuple[dict[str, Any], str]], without: set[str]
) -> None:
    if strangers := without.difference(*(cluster["ids"] for cluster, _ in named)):
        raise NososError(f"--without names {counted(len(strangers), 'id')} that no chosen group has.")
    with nosos.editing(model_file) as model:
        was_calibrated = model.calibration is not None
        lessons = [
            nosos.learn_cluster(model, sources, cluster, name, without=without & set(cluster["ids"]))
            for cluster, name in named
        ]
    for lesson, (_, name) in zip(lessons, named, strict=True):
        say(f"Learned {counted(lesson.notes, 'note')} as {name}.")
    say_saved(model_file, model, was_calibrated)


def _print(found: dict[str, Any], command: list[str]) -> None:
    print(wording.verdict(found))
    if found["clusters"]:
        print(
            f"About {percent(found['false_alarm_rate'])} of batches with nothing new show a group by chance."
        )
    for number, cluster in enumerate(found["clusters"], 1):
        print(f"\nGroup {number}")
        for name, value in (wording.cluster_facts(cluster) | {"Ids": listed(cluster["ids"], 40)}).items():
            print(printable(f"  {name + ':':<11}{value}"))
        print("  If they are one disease, put its name for NAME:")
        print(printable(f"  {shlex.join(command)} --learn '{cluster['key']}=NAME'"))
    print(f"\n{wording.novel_share(found['drift']['novelty'])}")
    if found["new_diseases"]:
        print(printable(f"Recorded, but never learned: {wording.with_counts(found['new_diseases'])}."))
    for title, rows in wording.changes(found["drift"]).items():
        print()
        print_table([title.lower(), "of these notes", "expected"], rows)


def _flags(reading: options.Reading) -> list[str]:
    """The flags that were given for reading the notes."""
    return [
        word
        for name, given in vars(reading).items()
        if given
        for value in (given if isinstance(given, list) else [given])
        for word in (flag(name).split()[0], str(value))
    ]
