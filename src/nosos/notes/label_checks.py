"""Telling a piece of a note from a diagnosis. A label is shown and exported, so it must never be one."""

from collections import Counter

MAX_LABEL_CHARACTERS = 300  # the longest titles of ICD-10-CM have about 230


def shifted_row(labels: list[str], following: list[str] | None) -> int | None:
    """The first row where an unquoted comma has pushed the end of the note into the label's column.

    Such a label occurs once. Either the true label has moved to the `following` column, or the label goes on
    from a sentence: it starts with a space and a small letter, as the others do not.
    """
    spellings = Counter(labels)
    padded = [label for label in spellings if label != label.strip()]
    counts = spellings.copy()
    for label in padded:
        counts[label.strip()] += counts.pop(label)
    del counts[""]
    if following and (holding := {cell for cell in set(following) if cell.strip() in counts}):
        pairs = [(row, labels[row].strip(), cell) for row, cell in enumerate(following) if cell in holding]
        # A column of departments that are named like diseases holds labels beside common labels too.
        if 2 * len(pairs) < len(labels) and all(
            counts[own] == 1 and own != cell.strip() for _, own, cell in pairs
        ):
            return pairs[0][0]
    spaced = [label for label in padded if label.startswith(" ") and label.strip()]
    if all(counts[label.strip()] == 1 for label in spaced):
        return next((labels.index(label) for label in spaced if _reads_on(label)), None)
    return None


def _reads_on(label: str) -> bool:
    words = label.split()
    return len(words) > 7 or (len(words) > 1 and words[0].islower())
