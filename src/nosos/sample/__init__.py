"""The bundled sample, for the demo and the tests: 12 diseases with 20 notes each, in English and in Chinese.

The notes are synthetic and model-written, and describe no real patient. Quote no accuracy from them.
"""

from pathlib import Path

from nosos.runtime.errors import NososError

LANGUAGES = ("en", "zh")


def sample_path(language: str) -> Path:
    """The sample in one language: a UTF-8 CSV file of id, text and label, its rows grouped by disease."""
    if language not in LANGUAGES:
        raise NososError(f"There is no sample in {language!r}. Choose {' or '.join(LANGUAGES)}.")
    return Path(__file__).with_name(f"{language}.csv")
