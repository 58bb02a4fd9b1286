"""nosos export: a small copy to hand out."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import nosos
from nosos.cli import options
from nosos.cli.messages import say_saved
from nosos.cli.output import say


def export(
    model_file: options.ModelFile, out: Annotated[Path, Argument(metavar="OUT", help="The file to write.")]
) -> None:
    """Write a small copy that can only diagnose: no sums, fingerprints or notes."""
    model = nosos.load(model_file)
    small = model.export()
    small.save(out)
    say_saved(f"{out} ({out.stat().st_size / 1e6:.1f} MB)", small, model.calibration is not None)
    if few := [disease for disease in small.info()["diseases"] if disease["notes"] < 5]:
        say(f"Diseases with fewer than 5 notes, whose words their weights can partly reveal: {len(few)}.")
