"""What several commands tell the user along the way."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from nosos.cli.output import say
from nosos.notes.omissions import rows_left_out, sections_left_out
from nosos.runtime.wording import counted

if TYPE_CHECKING:
    from nosos.model import Model


def say_each(messages: Iterable[str]) -> None:
    for message in messages:
        say(message)


def say_left_out(rows: Mapping[str, int]) -> None:
    say_each(rows_left_out(rows))


def say_sections(count: int, headings: Mapping[str, int] | None = None) -> None:
    say_each(sections_left_out(count, headings))


def say_saved(name: object, model: "Model", was_calibrated: bool) -> None:
    info = model.info()
    diseases, stages = len(info["diseases"]), len(info["stages"])
    sizes = counted(diseases, "disease"), counted(info["notes"], "note"), counted(stages, "stage")
    say("{} knows {} from {} in {}.".format(name, *sizes))
    if model.learner.notes_kept:
        say(f"The file holds the text of {counted(model.learner.notes_kept, 'note')}.")
    if was_calibrated and not model.calibration:
        say("The model has changed, so its differential's guarantee is dropped. Run `nosos calibrate` again.")
