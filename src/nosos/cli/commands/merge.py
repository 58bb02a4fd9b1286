"""nosos merge: one model from several that were learned apart."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import nosos
from nosos.cli.messages import say_saved
from nosos.cli.output import counted, say
from nosos.runtime.errors import NososError


def merge(
    out: Annotated[Path, Argument(metavar="OUT", help="The model to write. It may be one of the others.")],
    model_files: Annotated[list[Path], Argument(metavar="MODEL...", help="The models to join.")],
) -> None:
    """Join models into the one that would have learned all their notes."""
    from nosos.model import snapshot_of
    from nosos.runtime.store import locked

    with locked(out):
        models = [nosos.load(file) for file in model_files]
        merged = nosos.merge(models, [str(file) for file in model_files])
        if out.exists():
            if (there := snapshot_of(nosos.load(out))).export:
                raise NososError(f"{out} is an export, and a merged model is patient data. Name another OUT.")
            if not there.history.within(snapshot_of(merged).history):
                raise NososError(f"{out} holds notes that these models lack. Name a new file as OUT.")
        merged.save(out)
    if shared := sum(len(model.info()["stages"]) for model in models) - len(merged.info()["stages"]):
        say(f"Counted once: {counted(shared, 'stage')} that more than one model held.")
    say_saved(out, merged, any(model.calibration for model in models))
