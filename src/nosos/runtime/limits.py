"""The sizes past which nosos refuses."""

from collections.abc import Sequence

from nosos.runtime.errors import NososError

MAX_NOTE_CHARACTERS = 1_000_000
MAX_DISEASES = 5_000


def check_note_lengths(texts: Sequence[str], first_row: int = 1) -> None:
    if max(map(len, texts), default=0) > MAX_NOTE_CHARACTERS:
        row = next(row for row, text in enumerate(texts, first_row) if len(text) > MAX_NOTE_CHARACTERS)
        raise NososError(f"Note {row} is over the limit of {MAX_NOTE_CHARACTERS:,} characters. Split it.")


def check_disease_count(diseases: int) -> None:
    if diseases > MAX_DISEASES:
        raise NososError(
            f"That would pass the limit of {MAX_DISEASES:,} diseases a model. "
            "Check the --label column, or keep fewer with --commonest."
        )
