"""The options that say how notes are read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypedDict

from nosos.runtime.errors import NososError

OTHER_COLUMNS = "*"
DATE_ORDERS = ("dmy", "mdy", "ymd")
_REPEATABLE = ("text", "where", "fields", "extra")


class ReadArguments(TypedDict, total=False):
    """`ReadOptions` as keyword arguments."""

    text: str | Sequence[str] | None
    label: str | None
    id: str | None
    patient: str | None
    date: str | None
    site: str | None
    fields: str | Sequence[str] | None
    extra: str | Sequence[str] | None
    where: str | Sequence[str] | None
    diagnoses: str | None
    separator: str | None
    date_order: str | None
    encoding: str | None
    markup: bool | None
    labelled: bool | None
    commonest: int | None


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `open_notes`, which describes them. None or () leaves an option open."""

    text: tuple[str, ...] = ()
    label: str | None = None
    id: str | None = None
    patient: str | None = None
    date: str | None = None
    site: str | None = None
    fields: tuple[str, ...] = ()
    extra: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    diagnoses: str | None = None
    separator: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    markup: bool | None = None
    labelled: bool | None = None
    commonest: int | None = None

    @classmethod
    def of(cls, **arguments: Any) -> Self:
        given = {name: value for name, value in arguments.items() if not _is_open(value)}
        for name in given.keys() & _REPEATABLE:
            names = [given[name]] if isinstance(given[name], str) else map(str, given[name])
            given[name] = tuple(dict.fromkeys(names))
        if given.get("commonest"):
            given["labelled"] = True
        return cls(**given)

    def __post_init__(self) -> None:
        if self.commonest is not None and self.commonest < 1:
            raise NososError(f"{flag('commonest')} must be 1 or more.")
        if self.diagnoses not in (None, "principal", "all"):
            raise NososError(f"{flag('diagnoses')} must be principal or all.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise NososError(f"{flag('date_order')} must be one of {', '.join(DATE_ORDERS)}.")

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not _is_open(value)}

    @property
    def column_names(self) -> list[str]:
        """The columns that these options name."""
        roles = (self.label, self.id, self.patient, self.date, self.site)
        return [name for name in (*self.text, *roles, *self.fields, *self.extra) if name]

    def over(self, defaults: "ReadOptions") -> "ReadOptions":
        """These options, with `defaults` where they are open. Extra columns and conditions add up."""
        extra, where = tuple(dict.fromkeys(defaults.extra + self.extra)), defaults.where + self.where
        return replace(replace(defaults, **self.given), extra=extra, where=where)


def flag(option: str, value: str = "") -> str:
    """An option as both kinds of user know it: `--date-order dmy (date_order="dmy" in Python)`."""
    command_line = "--field" if option == "fields" else "--" + option.replace("_", "-")
    if value:
        return f'{command_line} {value} ({option}="{value}" in Python)'
    return f"{command_line} ({option}= in Python)"


def _is_open(value: object) -> bool:
    return value is None or (isinstance(value, str | list | tuple) and not value)
