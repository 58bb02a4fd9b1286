"""Small results that are made by the hundred thousand, and their JSON."""

import json
from typing import Any

import msgspec


class Struct(msgspec.Struct, gc=False, omit_defaults=True):
    def to_dict(self) -> dict[str, Any]:
        """As in a JSON line."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields


def as_json(value: Any) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # half of a surrogate pair, as in a note that was cut short, needs an escape
        return json.dumps(msgspec.to_builtins(value))
