"""The one kind of error that a user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class NososError(ValueError):
    """A mistake the user can mend. Its one line names the cause and the mend, and never quotes a note."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise NososError(
            f"{purpose} needs {error.name}, which is not installed. "
            f'In the nosos source folder, run: pip install ".[{extra}]"'
        ) from error
