"""Telling a piece of a note from a diagnosis. A label is shown and exported, so it must never be one."""

from collections import Counter

MAX_LABEL_CHARACTERS = 300  # the longest titles of ICD-10-CM have about 230


def shifted_row(labels: list[str], following: list[str] | None) -> int | None:
    """The first row where an unquoted comma has pushed the end of the note into the label's column.

    Such a label occurs once. Either the true label has moved to the `following` column, or the label goes on
    from a sentence: it starts with a space and a small letter, as the others do not.
    """
    counts = Counter(map(str.strip, labels))
    once = {label for label, count in counts.items() if count == 1 and label}
    if not once:
        return None
    suspects = [row for row, label in enumerate(labels) if label.strip() in once]
    if following is not None:
        moved = [
            row
            for row in suspects
            if (next_cell := following[row].strip())
            and next_cell in counts
            and next_cell != labels[row].strip()
        ]
        # A column of second diagnoses, or of departments named like diseases, holds labels in other rows too.
        holding = (
            sum(next_cell in counts for next_cell in map(str.strip, following) if next_cell) if moved else 0
        )
        if moved and holding == len(moved) and 2 * holding < len(labels):
            return moved[0]
    spaced = [row for row in suspects if labels[row].startswith(" ") and _reads_on(labels[row])]
    if spaced and not any(label.startswith(" ") for label in set(labels) if counts[label.strip()] > 1):
        return spaced[0]
    return None


def _reads_on(label: str) -> bool:
    words = label.split()
    return len(words) > 7 or (len(words) > 1 and words[0].islower())
