"""nosos learn: create a model, or teach it one more stage."""

import shlex
from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

import nosos
from nosos.cli import learning_options, options
from nosos.cli.messages import say_each, say_left_out, say_saved, say_sections
from nosos.cli.output import print_json, say
from nosos.runtime.wording import counted, listed


@options.reads_notes
def learn(
    model_file: options.ModelFile,
    files: options.NotesFiles,
    method: learning_options.Method = None,
    encoder: learning_options.Encoder = None,
    topics: learning_options.Topics = None,
    seed: learning_options.Seed = None,
    assignments: options.Assignments = None,
    lexicon: options.Lexicon = None,
    tagger: options.TaggerFolder = None,
    codes: learning_options.Codes = None,
    level: learning_options.Level = None,
    force: Annotated[
        bool, Option("--force", help="Learn even if the labels look unrelated to the notes.")
    ] = False,
    json: options.Json = False,
    scheduler: options.Scheduler = None,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Create MODEL, or teach it one more stage. It remembers its method and settings."""
    named = {"method": method, "encoder": encoder, "topics": topics, "seed": seed, "sections": sections}
    choices = options.assigned(assignments, **named, lexicon=lexicon, tagger=tagger, codes=codes, level=level)
    with nosos.editing(model_file, **choices) as model:
        sources = [reading.open(file, labelled=True) for file in files]
        for description in dict.fromkeys(source.description for source in sources):
            say(f"Reading {description}.")
        was_calibrated = model.calibration is not None
        lesson = model.learn(sources, scheduler=scheduler, force=force)
    say_left_out(lesson.left_out)
    say_sections(sum(lesson.sections_left_out.values()), lesson.sections_left_out)
    say_each(lesson.warnings)
    if lesson.corrected:
        say(f"Corrected {counted(lesson.corrected, 'record')} whose diagnoses or fields had changed.")
    if lesson.notes:
        new = f" New: {listed(lesson.new_diseases, 6)}." if lesson.new_diseases else ""
        say(f"Stage {len(model.info()['stages'])}: learned {counted(lesson.notes, 'note')}.{new}")
    if lesson.before:
        say(_before(lesson.before, model.info()["stages"][:-1]))
    if lesson.identical:
        say(f"Word for word like an earlier note, but counted as another patient's: {lesson.identical:,}.")
    for new, known in list(lesson.near_matches.items())[:10]:
        command = shlex.join(["nosos", "relabel", str(model_file), new, known])
        say(f"The new disease {new} is spelled almost like {known}. If they are one, run: {command}")
    if lesson.notes or lesson.corrected:
        say_saved(model_file, model, was_calibrated)
    else:
        say(f"{model_file} has already learned these notes, and its answers are unchanged.")
    if json:
        print_json(asdict(lesson))


def _before(before: dict[str, Any], earlier: list[dict[str, Any]]) -> str:
    scores = [
        f"{own['before']['accuracy']:.0%} at stage {own['stage']}" for own in earlier if "before" in own
    ]
    return (
        f"Before learning them, it was right on {before['accuracy']:.0%} of "
        f"{counted(before['notes'], 'note')} of diseases that it knew."
        + (f" Earlier: {', '.join(scores[-4:])}." if scores else "")
    )
