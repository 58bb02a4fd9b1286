"""nosos calibrate: add a differential that holds the true disease at a stated rate."""

from typing import Annotated

from typer import Option

import nosos
from nosos.cli import options
from nosos.cli.messages import say_left_out
from nosos.cli.output import counted, say


@options.reads_notes
def calibrate(
    model_file: options.ModelFile,
    file: options.NotesFile,
    coverage: Annotated[float, Option(metavar="RATE", help="The share of true diagnoses to hold.")] = 0.9,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """From held-out notes, add a differential that holds the true disease at a stated rate."""
    from nosos.model import snapshot_of

    with nosos.editing(model_file, create=False, sections=sections) as model:
        left_out = model.calibrate(reading.open(file, labelled=True), coverage=coverage)
    assert model.calibration
    say_left_out(left_out)
    held = "holds the true disease {:g}% of the time"
    if snapshot_of(model).predictor().several:
        held = "holds {:g}% of a record's true diagnoses on average"
    say(
        f"Calibrated on {counted(model.calibration.notes, 'note')}. For notes like them, the differential "
        f"{held.format(100 * coverage)}, until the model changes."
    )
