"""pandas and Polars data frames. Neither library is imported unless a frame is asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

from nosos.runtime.errors import NososError

_LIBRARIES = ("pandas", "polars")


def library_of(value: object) -> str | None:
    """ "pandas" or "polars" for a data frame, and None for anything else."""
    for kind in type(value).__mro__:
        library = kind.__module__.partition(".")[0]
        if library in _LIBRARIES and kind.__name__ in ("DataFrame", "LazyFrame"):
            return library
    return None


def make_frame(columns: Mapping[str, Sequence[Any]], library: str = "polars") -> Any:
    if library not in _LIBRARIES:
        raise NososError('The kind of frame must be "pandas" or "polars".')
    if library == "polars":
        import polars

        return polars.DataFrame(dict(columns), strict=False)
    try:
        import pandas  # type: ignore[import-untyped, unused-ignore]
    except ModuleNotFoundError:
        raise NososError('pandas is not installed. Install it, or ask for a "polars" frame.') from None
    return pandas.DataFrame(dict(columns))
