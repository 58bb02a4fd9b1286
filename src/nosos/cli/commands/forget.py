"""nosos forget: take notes, or a whole disease, out of a model."""

from typing import Annotated

from typer import Option

import nosos
from nosos.cli import options
from nosos.cli.messages import say_left_out, say_saved
from nosos.cli.output import say
from nosos.runtime.errors import NososError
from nosos.runtime.wording import counted, listed


@options.reads_notes
def forget(
    model_file: options.ModelFile,
    file: options.OptionalNotesFile = None,
    disease: Annotated[
        str | None, Option(metavar="NAME", help="Retire a disease whose notes are gone.")
    ] = None,
    for_good: Annotated[
        bool, Option("--for-good", help="Later files do not bring these records back.")
    ] = False,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Leave the model that never saw these notes, or retire a disease."""
    if (file is None) == (disease is None):
        raise NososError("Give either a FILE of notes to forget or --disease NAME.")
    if disease is not None and for_good:
        raise NososError("--for-good is for a FILE of records, not for --disease.")
    with nosos.editing(model_file, create=False, sections=sections) as model:
        was_calibrated = model.calibration is not None
        if disease is None:
            forgotten = model.forget(reading.open(str(file)), for_good=for_good)
        else:
            model.forget_disease(disease)
    if disease is None:
        say_left_out(forgotten.left_out)
        later = (
            "Later files will not bring them back."
            if for_good
            else "To keep later files from bringing them back, add --for-good."
        )
        say(f"Forgot {counted(forgotten.notes, 'note')}. {later}")
        if len(forgotten.files) > 1:
            files = [f"{name} ({notes:,})" for name, notes in forgotten.files.items()]
            say(f"They first came in: {listed(files)}.")
        if forgotten.not_held:
            rows = f"{counted(len(forgotten.not_held), 'row')} ({listed(forgotten.not_held)})"
            say(f"Not held, so already forgotten or never learned: {rows}.")
        if forgotten.identical:
            say(f"Still held, as other records with the same words: {forgotten.identical:,}.")
    else:
        say(f"Retired {disease}. Its sums are removed, but its share of the pooled covariance remains.")
    say_saved(model_file, model, was_calibrated)
