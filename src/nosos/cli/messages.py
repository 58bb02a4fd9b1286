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
    counts, stages = model.ledger.counts(), len(model.ledger.stages)
    sizes = counted(len(counts), "disease"), counted(counts.total(), "note"), counted(stages, "stage")
    say("{} knows {} from {} in {}.".format(name, *sizes))
    if model.learner.notes_kept:
        say(f"The file holds the text of {counted(model.learner.notes_kept, 'note')}.")
    if was_calibrated and not model.calibration:
        say("The model has changed, so its differential's guarantee is dropped. Run `nosos calibrate` again.")
