"""nosos export: a small copy to hand out."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nosos
from nosos.cli import options
from nosos.cli.messages import say_saved
from nosos.cli.output import say


def export(
    model_file: options.ModelFile,
    out: Annotated[Path, Argument(metavar="OUT", help="The file to write.")],
    for_merging: Annotated[
        bool, Option("--for-merging", help="Keep the sums, so that it can be merged.")
    ] = False,
) -> None:
    """Write a copy with nothing about single records: a small one to diagnose with, or one to merge."""
    model = nosos.load(model_file)
    small = model.export(for_merging=for_merging)
    small.save(out)
    say_saved(f"{out} ({out.stat().st_size / 1e6:.1f} MB)", small, model.calibration is not None)
    if few := [disease for disease in small.info()["diseases"] if disease["notes"] < 5]:
        say(f"Diseases with fewer than 5 notes, whose words the file can partly reveal: {len(few)}.")
