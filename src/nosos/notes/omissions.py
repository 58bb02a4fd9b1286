"""What was not read, in the sentences that a terminal and a report both show."""

from collections.abc import Mapping

from nosos.runtime.wording import counted, listed


def rows_left_out(rows: Mapping[str, int]) -> list[str]:
    """`rows` counts them by reason."""
    return [f"Left out {counted(count, 'row')}: {reason}." for reason, count in rows.items() if count]


def sections_left_out(count: int, headings: Mapping[str, int] | None = None) -> list[str]:
    names = f" ({listed(sorted(headings, key=lambda name: -headings[name]), 4)})" if headings else ""
    return [f"Left out {counted(count, 'section')} that could give the answer away{names}."] if count else []
