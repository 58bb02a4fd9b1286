"""The scores of `evaluate` and `validate` in a terminal."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

from nosos.cli.output import print_table
from nosos.runtime.wording import counted

By = Annotated[
    list[str] | None,
    Option("--by", metavar="COL", help="Score each sex, age band, site, month or other group. Repeatable."),
]
Table = tuple[list[str], list[list[object]]]

_NAMES = {
    "map": "MAP",
    "micro_f1": "micro-F1",
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "top3_accuracy": "top-3 accuracy",
}
_MOST_DISEASES = 100


def print_scores(scores: dict[str, Any]) -> None:
    print(f"{counted(scores['notes'], 'note')}, of which the model was unsure of {scores['uncertain']:,}.")
    for header, rows in _tables(scores):
        if rows:
            print()
            print_table(header, ([_shown(value) for value in row] for row in rows))


def _tables(scores: dict[str, Any]) -> Iterator[Table]:
    names = {key: name for key, name in _NAMES.items() if key in scores}
    main = next(iter(names))
    yield ["score", "value", "95% interval"], _headline(scores, names)
    for column, groups in scores["groups"].items():
        yield (
            [column, "notes", names[main], "95% interval", "against the rest"],
            [
                [own["value"], own["notes"], own[main], own["intervals"][main], _verdict(own)]
                for own in groups
            ],
        )
    yield _table(scores["levels"], level="level", diseases="codes", **names)
    rates = {"precision": "precision", "recall": "recall", "f1": "F1"}
    if len(scores["by_learned_notes"]) > 1:
        yield _table(
            scores["by_learned_notes"], learned_notes="notes learned", diagnoses="diagnoses", **rates
        )
    yield ["disease", "notes", *rates.values(), ""], _diseases(scores)
    yield _table(scores["stages"], stage="stage", diseases="diseases", notes="notes", accuracy="accuracy")
    yield _table(scores["confusions"], label="disease", taken_for="taken for", notes="notes")


def _table(records: list[dict[str, Any]], **header: str) -> Table:
    return list(header.values()), [[record[key] for key in header] for record in records]


def _headline(scores: dict[str, Any], names: dict[str, str]) -> list[list[object]]:
    rows: list[list[object]] = [[name, scores[key], scores["intervals"][key]] for key, name in names.items()]
    rows.append(["calibration error", scores["ece"], None])
    if differential := scores.get("differential"):
        rows.append(
            [f"in the {differential['stated_coverage']:.0%} differential", differential["coverage"], None]
        )
        rows.append(["diseases in it, on average", f"{differential['mean_size']:.1f}", None])
    return rows


def _diseases(scores: dict[str, Any]) -> list[list[object]]:
    tested, weakest = [row for row in scores["diseases"] if row["notes"]], scores["weakest"]
    shown = [row for place, row in enumerate(tested) if place < _MOST_DISEASES or row["label"] in weakest]
    rows: list[list[object]] = [
        [
            f"{row['label']} {row.get('title', '')}".strip(),
            row["notes"],
            row["precision"] if row["suggested"] else None,
            row["recall"],
            row["f1"],
            "weakest" if row["label"] in weakest else "",
        ]
        for row in shown
    ]
    if more := len(tested) - len(shown):
        rows.append([f"and {more:,} more: see --json", *[None] * 5])
    if len(untested := scores["not_tested"]) > _MOST_DISEASES // 5:
        untested = [counted(len(untested), "other disease")]
    return rows + [[label, 0, None, None, None, "not tested"] for label in untested]


def _verdict(group: dict[str, Any]) -> str:
    return f"{'better' if group['gap'] > 0 else 'worse'}, beyond chance" if group["beyond_chance"] else ""


def _shown(value: object) -> object:
    if isinstance(value, tuple):
        return "{:.3f} to {:.3f}".format(*value)
    return f"{value:.3f}" if isinstance(value, float) else "" if value is None else value
