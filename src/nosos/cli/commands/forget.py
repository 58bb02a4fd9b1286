"""nosos forget: take notes, or a whole disease, out of a model."""

from typing import Annotated

from typer import Option

import nosos
from nosos.cli import options
from nosos.cli.messages import say_left_out, say_saved
from nosos.cli.output import counted, say
from nosos.runtime.errors import NososError


@options.reads_notes
def forget(
    model_file: options.ModelFile,
    file: options.OptionalNotesFile = None,
    disease: Annotated[
        str | None, Option(metavar="NAME", help="Retire a disease whose notes are gone.")
    ] = None,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Leave the model that never saw these notes, or retire a disease."""
    if (file is None) == (disease is None):
        raise NososError("Give either a FILE of notes to forget or --disease NAME.")
    with nosos.editing(model_file, create=False, sections=sections) as model:
        was_calibrated = model.calibration is not None
        if disease is None:
            lesson = model.forget(reading.open(str(file), labelled=True))
            say_left_out(lesson.left_out)
            done = f"Forgot {counted(lesson.notes, 'note')}. Take them out of any file that you learn later."
            if lesson.identical:
                done += f" Still held, as other patients' notes with the same words: {lesson.identical:,}."
        else:
            model.forget_disease(disease)
            done = f"Retired {disease}. Its sums are removed, but its share of the pooled covariance remains."
    say(done)
    say_saved(model_file, model, was_calibrated)
