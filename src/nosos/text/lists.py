"""Named lists of phrases, kept in TOML files with a bar or a line break between phrases."""

import tomllib
from functools import cache
from pathlib import Path

# Under "table.key", the phrases joined by "|". Models save them in this form.
Lists = dict[str, str]


@cache
def read_lists(*paths: Path) -> Lists:
    """Lists of the same name in several files are joined."""
    lists: dict[str, list[str]] = {}
    for path in paths:
        for table, keys in tomllib.loads(path.read_text("utf-8")).items():
            for key, text in keys.items():
                phrases = text.strip().replace("\n", "|").split("|")
                lists.setdefault(f"{table}.{key}", []).extend(map(str.strip, phrases))
    return {name: "|".join(phrases) for name, phrases in lists.items()}
