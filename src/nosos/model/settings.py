"""A method's settings from what a user typed or passed."""

import json
import math
from contextlib import suppress
from dataclasses import fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np

from nosos.methods import method_named
from nosos.runtime.errors import NososError


def parse_settings(method: str, given: dict[str, Any]) -> dict[str, Any]:
    """The given settings, each as its own type. Text such as `"4"` or `"true"` is converted."""
    settings = method_named(method).Settings
    names, hints = [field.name for field in fields(settings)], get_type_hints(settings)
    for name in given:
        if name not in names:
            raise NososError(f"The method {method} has no setting {name!r}. It has: {', '.join(names)}.")
    return {name: _converted(name, value, hints[name]) for name, value in given.items()}


def _converted(name: str, value: Any, hint: Any) -> Any:
    readings = [value.item() if isinstance(value, np.generic) else value]
    if hasattr(value, "__fspath__"):
        readings = [value.__fspath__()]
    if isinstance(value, str):
        with suppress(json.JSONDecodeError):
            readings.insert(0, json.loads(value.lower().replace("none", "null")))
    for reading in readings:
        if _fits(reading, hint):
            return reading
    raise NososError(f"The setting {name} cannot be {value!r}. It takes {_described(hint)}.")


def _described(hint: Any) -> str:
    if get_args(hint):
        return " or ".join(map(_described, get_args(hint)))
    kinds = {int: "a whole number", float: "a number", bool: "true or false", str: "text", type(None): "none"}
    return kinds.get(hint, str(hint))


def _fits(value: Any, hint: Any) -> bool:
    if get_origin(hint) is Literal:
        return value in get_args(hint)
    if get_args(hint):
        return any(_fits(value, choice) for choice in get_args(hint))
    if hint is float:
        return type(value) in (int, float) and math.isfinite(value)
    return type(value) is hint
