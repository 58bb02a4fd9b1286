"""nosos relabel: rename or join diseases."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nosos
from nosos.cli import options
from nosos.cli.messages import say_saved
from nosos.cli.output import say
from nosos.runtime.errors import NososError
from nosos.runtime.wording import counted, listed


def relabel(
    model_file: options.ModelFile,
    old: Annotated[str | None, Argument(metavar="[OLD]", help="A disease that the model knows.")] = None,
    new: Annotated[
        str | None, Argument(metavar="[NEW]", help="Its new name, or the disease to join it to.")
    ] = None,
    map: Annotated[Path | None, Option(metavar="FILE", help="A table with the columns old and new.")] = None,
) -> None:
    """Rename a disease or join it to another, exactly and with no notes. Later files' OLD goes to NEW."""
    from nosos.notes.label_maps import read_label_map

    if (old, new).count(None) != (2 if map else 0):
        raise NososError("Give either OLD and NEW, or --map FILE.")
    changes = read_label_map(map) if map else {str(old): str(new)}
    with nosos.editing(model_file, create=False) as model:
        was_calibrated = model.calibration is not None
        unknown = model.relabel(changes)
    say(f"Relabelled {counted(len(changes) - len(unknown), 'disease')}. Later files and merges follow suit.")
    if unknown:
        say(f"Not learned yet, but remembered too: {listed(unknown)}.")
    say_saved(model_file, model, was_calibrated)
