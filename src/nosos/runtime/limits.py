"""The sizes past which nosos refuses."""

from collections import Counter
from collections.abc import Sequence

from nosos.runtime.errors import NososError

MAX_NOTE_CHARACTERS = 1_000_000
MAX_DISEASES = 20_000
MAX_FIELD_VALUES = 50_000


def check_note_lengths(texts: Sequence[str], first_row: int = 1) -> None:
    if max(map(len, texts), default=0) > MAX_NOTE_CHARACTERS:
        row = next(row for row, text in enumerate(texts, first_row) if len(text) > MAX_NOTE_CHARACTERS)
        raise NososError(f"Note {row} is over the limit of {MAX_NOTE_CHARACTERS:,} characters. Split it.")


def check_disease_count(diseases: int) -> None:
    if diseases > MAX_DISEASES:
        raise NososError(
            f"That would pass the limit of {MAX_DISEASES:,} diseases a model. "
            "Check the label column, or keep fewer with the commonest option."
        )


def check_field_value_count(values: Sequence[tuple[str, str]]) -> None:
    """Each is a field's name and one of its values."""
    if len(values) > MAX_FIELD_VALUES:
        ((name, count),) = Counter(name for name, _ in values).most_common(1)
        raise NososError(
            f"That would pass the limit of {MAX_FIELD_VALUES:,} field values a model: {name} has {count:,}. "
            "A field holds categories or measurements, not text or record numbers."
        )
