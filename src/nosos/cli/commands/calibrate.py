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
    coverage: Annotated[float, Option(metavar="RATE", help="How often it holds the true disease.")] = 0.9,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """From held-out notes, add a differential that holds the true disease at a stated rate."""
    with nosos.editing(model_file, create=False, sections=sections) as model:
        left_out = model.calibrate(reading.open(file, labelled=True), coverage=coverage)
    assert model.calibration
    say_left_out(left_out)
    say(
        f"Calibrated on {counted(model.calibration.notes, 'note')}. For notes like them, the differential "
        f"holds the true disease {100 * coverage:g}% of the time, until the model changes."
    )
