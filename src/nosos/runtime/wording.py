"""Numbers and lists inside sentences, the same in a terminal and in a report."""

from collections.abc import Sequence


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def percent(share: float | None, decimals: int = 0) -> str:
    """A share that is short of all, or above none, is never rounded to either."""
    if share is None:
        return ""
    step = 10 ** -(decimals + 2)
    if 0 < share < step / 2 or 1 - step / 2 <= share < 1:
        return f"<{step:.{decimals}%}" if share < 0.5 else f">{1 - step:.{decimals}%}"
    return f"{share:.{decimals}%}"
