"""Target leakage: notes that still name their own diagnosis once their sections are left out."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

MANY = 0.2  # the share of notes from which accuracy is noticeably flattered
_FEWEST = 10

_CODE = re.compile(r"^\w+:\S+ | \((disorder|finding)\)$")  # around the title of a coded label


def naming_their_diagnosis(texts: Sequence[str], diagnoses: Sequence[Iterable[str]]) -> list[bool]:
    """For each note, whether it names any of its diagnoses, given as the user's files spell them."""
    return [
        any(names_diagnosis(text, label) for label in labels)
        for text, labels in zip(texts, diagnoses, strict=True)
    ]


def names_diagnosis(text: str, label: str) -> bool:
    """Whether the text has the label's words, not as part of a longer word or number."""
    name, text = _name(label), text.lower()
    if len(name) < 2 or name not in text:
        return False
    return not name.isascii() or _whole_words(name).search(text) is not None


def leakage_warning(naming: int, notes: int) -> str | None:
    """What to tell the user if `naming` of `notes` notes is many."""
    if naming < max(_FEWEST, MANY * notes):
        return None
    return (
        f"{naming / notes:.0%} of the notes name their own diagnosis in the text that is read. "
        "Accuracy will be lower on notes written before the diagnosis is known."
    )


@lru_cache(maxsize=1 << 15)
def _name(label: str) -> str:
    return _CODE.sub("", label.strip()).lower()


@lru_cache(maxsize=1 << 12)
def _whole_words(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])")
