"""A method's settings from what a user typed or passed."""

import math
import os
from dataclasses import fields
from typing import Any, get_args, get_type_hints

import msgspec
import numpy as np

from nosos.methods import method_named
from nosos.methods.protocol import Settings
from nosos.runtime.errors import NososError


def new_settings(method: str, given: dict[str, Any]) -> Settings:
    """A method's `PRESETS` name groups of values. The setting `preset` picks one, and others override it."""
    kind, parsed = method_named(method).Settings, parse_settings(method, given)
    presets = {None: {}, **getattr(kind, "PRESETS", {})}
    if (preset := parsed.get("preset")) not in presets:
        raise NososError(f"There is no preset {preset!r}. Choose from: {', '.join(filter(None, presets))}.")
    return kind(**presets[preset] | parsed)


def parse_settings(method: str, given: dict[str, Any]) -> dict[str, Any]:
    """The given settings, each as its own type. Text such as `"4"` or `"true"` is converted."""
    settings = method_named(method).Settings
    names, hints = [field.name for field in fields(settings)], get_type_hints(settings)
    for name in given:
        if name not in names:
            raise NososError(f"The method {method} has no setting {name!r}. It has: {', '.join(names)}.")
    return {name: _converted(name, value, hints[name]) for name, value in given.items()}


def _converted(name: str, value: Any, hint: Any) -> Any:
    plain = (
        value.item()
        if isinstance(value, np.generic)
        else os.fspath(value)
        if isinstance(value, os.PathLike)
        else value
    )
    if isinstance(plain, str) and plain.lower() in ("none", "null"):
        plain = None
    try:
        converted = msgspec.convert(plain, hint, strict=False)
    except msgspec.ValidationError:
        raise NososError(f"The setting {name} cannot be {value!r}. It takes {_described(hint)}.") from None
    if isinstance(converted, float) and not math.isfinite(converted):
        raise NososError(f"The setting {name} cannot be {value!r}. It takes a number.")
    return converted


def _described(hint: Any) -> str:
    kinds = {int: "a whole number", float: "a number", bool: "true or false", str: "text", type(None): "none"}
    return " or ".join(map(_described, get_args(hint))) or kinds.get(hint, str(hint))
