"""From one export, an estimate of how well a model of it will do, and the records that look wrong."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from itertools import chain
from typing import Any

import numpy as np

from nosos.analysis.frames import as_frame, library_for
from nosos.analysis.grouping import as_names, column_of, columns_to_read, grouped
from nosos.analysis.held_out import HeldOut
from nosos.analysis.outcomes import Outcomes
from nosos.analysis.scores import scores_of
from nosos.analysis.splits import Groups, Split
from nosos.analysis.worklist import Worklist
from nosos.model import Model, snapshot_of
from nosos.model.training.dataset import DUPLICATE, Dataset
from nosos.model.training.identity.fingerprints import Fingerprints
from nosos.model.training.identity.matching import repeated_records
from nosos.model.training.identity.pairing import UNPAIRED
from nosos.notes import Records
from nosos.notes.frames import make_frame
from nosos.notes.options import OTHER_COLUMNS, ReadOptions, flag
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_disease_count
from nosos.runtime.wording import counted

FOLDS = 5
_READING = {field.name for field in fields(ReadOptions)}


def validate(
    notes: Any,
    labels: Any = None,
    *,
    by: str | Iterable[str] = (),
    split: str | None = None,
    folds: int = FOLDS,
    frame: bool | str = False,
    **choices: Any,
) -> Any:
    """What `nosos validate --json` prints. `split` is "time" or "folds"; by default, time if there are dates.

    `by` and `frame` are as in `evaluate`. `choices` are those of `Model` and of `open_notes`.
    """
    scores = Validation(notes, labels, choices, as_names(by), folds).scores(split)
    return as_frame(scores, library_for(frame, notes)) if frame else scores


def worklist(
    notes: Any, labels: Any = None, *, folds: int = FOLDS, frame: bool | str = True, **choices: Any
) -> Any:
    """A data frame of the records whose recorded diagnosis looks wrong, the likeliest error first.

    With `frame=False` it is a list of dictionaries. `choices` are those of `Model` and of `open_notes`.
    """
    columns = Validation(notes, labels, choices, [], folds, lists_work=True).worklist()
    if not frame:
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return make_frame(columns, library_for(frame, notes))


class Validation:
    """An export's records, held in memory. By folds, the scores and the worklist share their models."""

    def __init__(
        self,
        notes: Any,
        labels: Any,
        choices: dict[str, Any],
        by: list[str],
        folds: int = FOLDS,
        lists_work: bool = False,
    ) -> None:
        if not 2 <= folds <= 100:
            raise NososError(f"{flag('folds')} must be from 2 to 100.")
        self._blank = snapshot_of(Model(**{name: choices[name] for name in choices.keys() - _READING}))
        options = {name: choices[name] for name in choices.keys() & _READING}
        options["extra"] = columns_to_read(by, notes, labels) + [OTHER_COLUMNS] * lists_work
        self._datasets = self._blank.datasets(notes, labels, **options)
        self._records, files, self._left_out = _distinct_records(self._datasets)
        for name in by:
            grouped(name, column_of(self._records, name))  # a mistake shows before the slow part
        self._counts = Counter(chain.from_iterable(self._records.diagnoses or ()))
        check_disease_count(len(self._counts))
        spellings = {key: label for own in self._datasets[::-1] for key, label in own.spellings.items()}
        self._several = self._counts.total() > len(files)
        self._by, self._folds = by, folds
        read = replace(self._records, texts=self._blank.sections.apply(self._records.texts)[0])
        self._groups = Groups(read, files)
        names = [dataset.source.name for dataset in self._datasets]
        self._worklist = (
            Worklist(self._records, files, names, spellings, self._several) if lists_work else None
        )
        self._held_out = HeldOut(self._blank, self._records, spellings)

    def scores(self, split: str | None = None) -> dict[str, Any]:
        chosen = self._split(split)
        outcomes = Outcomes(self._blank.labels, self._datasets, self._several, self._by)
        for judged in self._held_out.judged(chosen):
            outcomes.add(judged.predictor, judged.assessment, judged.learned_notes)
            if self._worklist is not None and chosen.facts["by"] == "folds":
                self._worklist.add(judged)
        scores = scores_of(outcomes, self._datasets, self._left_out, list(self._counts))
        scores["warnings"] += self._warnings(chosen, split)
        codes = self._blank.labels.codes
        model: dict[str, Any] = {"fields": [*self._records.fields], "codes": codes and codes.name}
        model |= {"level": self._blank.labels.level, **self._blank.choices}
        return scores | {"split": chosen.facts, "model": model}

    def worklist(self) -> dict[str, list[Any]]:
        assert self._worklist is not None
        if not self._worklist.judged:
            for judged in self._held_out.judged(self._groups.by_folds(self._folds)):
                self._worklist.add(judged)
        return self._worklist.columns()

    def _split(self, kind: str | None) -> Split:
        if kind not in (None, "time", "folds"):
            raise NososError(f"{flag('split')} must be time or folds.")
        if kind != "folds" and (split := self._groups.by_time(self._folds)):
            return split
        if kind == "time":
            raise NososError("Too few notes have dates, or different dates, for a split by time. Use folds.")
        return self._groups.by_folds(self._folds)

    def _warnings(self, split: Split, asked: str | None) -> Iterator[str]:
        if any("fields" in dataset.unused for dataset in self._datasets):
            yield f"The method {self._blank.method} does not use fields."
        if not split.facts["patients"]:
            yield (
                "No column names the patient. If a patient has several notes, they may lie on both sides of "
                "the split and flatter the scores."
            )
        if undated := split.facts.get("undated"):
            yield f"Learned but never tested, for lack of a date: {counted(undated, 'note')}."
        if split.facts["by"] == "folds":
            if asked is None and any(self._records.dates or ()):
                yield "Too few notes have dates, or different dates, for a split by time, so folds were used."
            if 2 * (largest := np.bincount(self._groups.numbers).max()) > len(self._records):
                yield (
                    f"Patients and repeated texts connect {largest:,} of the notes, which were tested by a "
                    "model of the few others. The scores are probably too low."
                )


def _distinct_records(datasets: list[Dataset]) -> tuple[Records, Array, Counter[str]]:
    """The records, the file of each, and the rows left out. A later file corrects an earlier one."""
    held, rows, first = Fingerprints.concatenate([]), np.empty(0, np.intp), 0
    for number, dataset in enumerate(datasets):
        own = dataset.survey.fingerprints
        partners = repeated_records(own, held, dataset.survey.probes)
        kept = ~np.isin(np.arange(len(held)), partners[partners != UNPAIRED])
        held = Fingerprints.concatenate(
            [held[kept], replace(own, source=np.full(len(own), number, np.uint64))]
        )
        rows = np.append(rows[kept], np.arange(first, first := first + len(own)))
    if not first:
        raise NososError("No row has both a note and a diagnosis. Check the text and label columns.")
    records = Records.concatenate(batch for dataset in datasets for batch in dataset)
    left_out = sum((dataset.left_out for dataset in datasets), Counter({DUPLICATE: first - len(rows)}))
    return records if len(rows) == first else records.take(rows.tolist()), held.source, left_out
