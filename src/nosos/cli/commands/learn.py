"""nosos learn: create a model, or teach it one more stage."""

from typing import Annotated

from typer import Option

import nosos
from nosos.cli import options
from nosos.cli.messages import say_left_out, say_saved, say_sections
from nosos.cli.output import counted, listed, say
from nosos.methods import DEFAULT_METHOD, METHODS


@options.reads_notes
def learn(
    model_file: options.ModelFile,
    files: options.NotesFiles,
    method: Annotated[
        str | None, Option(metavar="NAME", help=f"One of {', '.join(METHODS)}. By default {DEFAULT_METHOD}.")
    ] = None,
    encoder: Annotated[str | None, Option(metavar="NAME", help="A Hugging Face model or folder.")] = None,
    topics: Annotated[
        str | None, Option(metavar="K", help="A topic model's number of topics, or auto.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", min=0, help="For methods that draw random numbers.")
    ] = None,
    assignments: options.Assignments = None,
    lexicon: options.Lexicon = None,
    tagger: options.TaggerFolder = None,
    scheduler: options.Scheduler = None,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Create MODEL, or teach it one more stage. It remembers its method and settings."""
    named = {"method": method, "encoder": encoder, "topics": topics, "seed": seed, "sections": sections}
    choices = options.assigned(assignments, **named, lexicon=lexicon, tagger=tagger)
    with nosos.editing(model_file, **choices) as model:
        sources = [reading.open(file, labelled=True) for file in files]
        for description in dict.fromkeys(source.description for source in sources):
            say(f"Reading {description}.")
        was_calibrated = model.calibration is not None
        lesson = model.learn(sources, scheduler=scheduler)
    say_left_out(lesson.left_out)
    say_sections(sum(lesson.sections_left_out.values()), lesson.sections_left_out)
    if not lesson.notes:
        say(f"{model_file} has already learned these notes, and is unchanged.")
        return
    new = f" New: {listed(lesson.new_diseases, 6)}." if lesson.new_diseases else ""
    say(f"Stage {len(model.info()['stages'])}: learned {counted(lesson.notes, 'note')}.{new}")
    if lesson.identical:
        say(f"Word for word like an earlier note, but counted as another patient's: {lesson.identical:,}.")
    say_saved(model_file, model, was_calibrated)
