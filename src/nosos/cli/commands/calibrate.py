"""nosos calibrate: add a differential that holds the true disease at a stated rate."""

from typing import Annotated

from typer import Option

import nosos
from nosos.cli import options
from nosos.cli.messages import say_left_out
from nosos.cli.output import counted, say


def calibrate(
    model_file: options.ModelFile,
    file: options.NotesFile,
    coverage: Annotated[float, Option(metavar="RATE", help="How often it holds the true disease.")] = 0.9,
    text: options.TextColumns = None,
    label: options.LabelColumn = None,
    id: options.IdColumn = None,
    encoding: options.Encoding = None,
    commonest: options.Commonest = None,
    sections: options.SectionsChoice = None,
) -> None:
    """From held-out notes, add a differential that holds the true disease at a stated rate."""
    with nosos.editing(model_file, create=False, sections=sections) as model:
        left_out = model.calibrate(
            options.sources([file], text, label, id, encoding, commonest), coverage=coverage
        )
    assert model.calibration
    say_left_out(left_out)
    say(
        f"Calibrated on {counted(model.calibration.notes, 'note')}. For notes like them, the differential "
        f"holds the true disease {100 * coverage:g}% of the time, until the model changes."
    )
