"""Bytes into text."""

from functools import lru_cache

SAMPLE_BYTES = 64_000
# Offered every code page, chardet takes a short English file with one accent for Hungarian.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp1252", "cp1251"),
)
# Names that stand for a larger character set, as they do in browsers.
_SUPERSETS = {"ascii": "utf-8", "gb2312": "gb18030", "gbk": "gb18030"}
# An accent and the letter after it can pass for a Big5 character, so close calls go to the commoner case.
_PRIORS: dict[str | None, float] = {"cp1252": 1.5}
_STEP = 128


def decoded(content: bytes, encoding: str | None = None) -> str:
    """The text without a byte-order mark. Raises UnicodeError, or LookupError for an unknown encoding."""
    if (encoding := encoding or encoding_of(content)) is None:
        raise UnicodeError("not text")
    return content.decode(_SUPERSETS.get(encoding, encoding)).lstrip("\ufeff")


def encoding_of(content: bytes) -> str | None:
    """None if the content is not text."""
    return _detect(b"" if is_plain_ascii(content) else _sample(content))


def is_plain_ascii(content: bytes) -> bool:
    """Such bytes say nothing about the encoding. UTF-16 may be all ASCII too, but has zeros."""
    return content.isascii() and b"\0" not in content


def _sample(content: bytes) -> bytes:
    """The first lines that are not plain ASCII. An English file's first ° may come late."""
    if b"\0" in content:
        return content[:SAMPLE_BYTES]
    steps = range(0, len(content), _STEP)
    start = next(start for start in steps if not content[start : start + _STEP].isascii())
    lines = content[start : content.find(b"\n", start + SAMPLE_BYTES) + 1 or None].splitlines(keepends=True)
    return b"".join(line for line in lines if not line.isascii())


@lru_cache(2)
def _detect(sample: bytes) -> str | None:
    import chardet

    ranked = chardet.detect_all(
        sample,
        ignore_threshold=True,
        compat_names=False,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
    )
    found = max(ranked, key=lambda one: one["confidence"] * _PRIORS.get(one["encoding"], 1))["encoding"]
    return found and _SUPERSETS.get(found, found)
