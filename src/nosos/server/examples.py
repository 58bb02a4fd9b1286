"""The example notes that suit a model. On a model of other diseases, one would get a wrong answer."""

import tomllib
from pathlib import Path

from nosos.model import Model

_EXAMPLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["examples"]
NOTES: list[str] = [example["text"] for example in _EXAMPLES]


def suitable_examples(model: Model) -> list[str]:
    """Those for which the model's first suggestion is a disease that they were written to show."""
    return [
        example["text"]
        for example, result in zip(_EXAMPLES, model.diagnose(NOTES, top=1), strict=True)
        for first in result.diagnoses
        if any(name.casefold() in first.label.casefold() for name in example["diseases"])
    ]
