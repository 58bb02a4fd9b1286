"""Run each variant of a method on each split of the notes, which is what both studies do."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from nosos.methods import method_named
from nosos.model import Model
from nosos.runtime.errors import NososError
from nosos.studies.runner import Job, file_fingerprint, fingerprint, run_jobs

Variant = tuple[str, dict[str, Any]]  # a method, and the settings that define a row of a table
_FILE_SETTINGS = ("vectors", "encoder")


class Trial(NamedTuple):
    """One repetition of an experiment: a fold, or a seed's order of tasks."""

    name: str
    notes: Any
    settings: Mapping[str, Any] = {}


def setting_names(method: str) -> set[str]:
    return {setting.name for setting in fields(method_named(method).Settings)}


def require_known(given: Iterable[str], choices: Collection[str], noun: str) -> None:
    if unknown := [name for name in given if name not in choices]:
        raise NososError(f"There is no {noun} {unknown[0]!r}. Choose from: {', '.join(sorted(choices))}.")


def run_variants(
    variants: Mapping[str, Variant],
    trials: Sequence[Trial],
    score: Callable[[Model, Any], Any],
    folder: Path,
    settings: Mapping[str, Any],
    reading: Mapping[str, Any],
) -> dict[str, list[Any]]:
    """For each variant, `score(untrained model, trial's notes)` in each trial.

    `settings` go to the methods that have them, unless a variant has its own. `reading` holds the models'
    sections, lexicon and tagger. Every model is made before any is run, so a wrong setting costs no time.
    """
    jobs = []
    for trial in trials:
        data = fingerprint(trial.notes)
        for name, (method, own) in variants.items():
            shared = {key: value for key, value in settings.items() if key in setting_names(method)}
            model = Model(method, **reading, **{**shared, **own, **trial.settings})
            jobs.append(
                Job(f"{name}, {trial.name}", [*_recipe(model), data], partial(score, model, trial.notes))
            )
    results = run_jobs(jobs, folder)
    return {name: results[place :: len(variants)] for place, name in enumerate(variants)}


def _recipe(model: Model) -> list[Any]:
    settings = asdict(model.settings)
    files = [file_fingerprint(Path(settings[key])) for key in _FILE_SETTINGS if settings.get(key)]
    return [model.method, settings, files, model.sections.mode, model.reader.digest]
