"""What several commands tell the user along the way."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from nosos.cli.output import counted, listed, say

if TYPE_CHECKING:
    from nosos.model import Model


def say_left_out(rows: Mapping[str, int]) -> None:
    for reason, count in rows.items():
        if count:
            say(f"Left out {counted(count, 'row')}: {reason}.")


def say_sections(count: int, headings: Mapping[str, int] | None = None) -> None:
    if count:
        names = f" ({listed(sorted(headings, key=lambda name: -headings[name]), 4)})" if headings else ""
        say(f"Left out {counted(count, 'section')} that could give the answer away{names}.")


def say_saved(name: object, model: "Model", was_calibrated: bool) -> None:
    info = model.info()
    diseases, stages = len(info["diseases"]), len(info["stages"])
    sizes = counted(diseases, "disease"), counted(info["notes"], "note"), counted(stages, "stage")
    say("{} knows {} from {} in {}.".format(name, *sizes))
    if model.learner.notes_kept:
        say(f"The file holds the text of {counted(model.learner.notes_kept, 'note')}.")
    if was_calibrated and not model.calibration:
        say("The model has changed, so its differential's guarantee is dropped. Run `nosos calibrate` again.")
