"""A disease's profile in words and rows, for a terminal and for a page."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from nosos.analysis.term_counts import SMALLEST_COUNT
from nosos.runtime.wording import percent

Entry = dict[str, Any]


class Table(NamedTuple):
    title: str
    subject: str
    entries: list[Entry]
    notes: int
    other_notes: int
    others: str = "Other notes"

    @property
    def header(self) -> list[str]:
        return [self.subject, "Its notes", self.others, "Odds ratio", "95% interval"]

    def row(self, entry: Entry) -> list[str]:
        bounded, hidden = not entry.get("exact", True), entry["other_notes"] is None
        return [
            name_of(entry),
            _count(entry["notes"], entry.get("of", self.notes), bounded),
            _count(entry["other_notes"], entry.get("other_of", self.other_notes), bounded),
            ("≈ " if bounded else "≥ " if hidden else "") + _ratio(entry["odds_ratio"]),
            f"{_ratio(entry['low'])} to {_ratio(entry['high'])}",
        ]


def tables_of(disease: Entry, with_look_alikes: bool = True) -> Iterator[Table]:
    """Those that have a row."""
    findings = disease["findings"]
    for (title, subject), entries in {
        ("Findings present", "Finding"): [
            finding for finding in findings if finding["assertion"] == "present"
        ],
        ("Findings denied", "Denial"): [finding for finding in findings if finding["assertion"] != "present"],
        ("Body parts, tests and treatments", "Term"): disease["other_terms"],
        ("Fields", "Field"): disease["fields"],
        ("Diagnoses that come with it", "Also recorded"): disease["recorded_with"],
    }.items():
        if entries:
            yield Table(title, subject, entries, disease["notes"], disease["other_notes"])
    for other in disease["look_alikes"] if with_look_alikes else ():
        if entries := other["telling_apart"]:
            title, subject = f"What tells it from {name_of(other)}", f"Unlike {name_of(other)}"
            yield Table(title, subject, entries, disease["notes"], other["notes"], "That one's")


def name_of(entry: Entry) -> str:
    """Of a term, a field's value or a disease."""
    if "term" in entry:
        denial = "" if entry["assertion"] == "present" else "no " if entry["term"].isascii() else "无"
        return f"{denial}{entry['term']}"
    if "field" in entry:
        return f"{entry['field'].replace('_', ' ')}: {entry['value']}"
    return f"{entry['label']} {entry.get('title', '')}".strip()


def leading(disease: Entry, most: int) -> list[str]:
    """What marks a disease most surely, findings that are present first."""
    present = [finding for finding in disease["findings"] if finding["assertion"] == "present"]
    return [name_of(entry) for entry in [*present, *disease["other_terms"], *disease["fields"]][:most]]


def _count(notes: int | None, total: int, bounded: bool) -> str:
    if notes is None:
        return f"under {SMALLEST_COUNT}"
    return f"{'≤ ' * (bounded and notes > 0)}{notes:,} ({percent(notes / total)})"


def _ratio(value: float) -> str:
    return f"{value:.1f}" if value < 10 else f"{float(f'{value:.2g}'):,.0f}"
