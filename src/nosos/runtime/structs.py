"""Small results that are made by the hundred thousand, and their JSON."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec


class Struct(msgspec.Struct, gc=False, omit_defaults=True):
    def to_dict(self) -> dict[str, Any]:
        """As in a JSON line."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields


def json_lines(values: Sequence[Any]) -> str:
    try:
        return msgspec.json.Encoder().encode_lines(values).decode()
    except UnicodeEncodeError:  # half of a surrogate pair, as in a note that was cut short, needs an escape
        return "".join(json.dumps(msgspec.to_builtins(value)) + "\n" for value in values)
