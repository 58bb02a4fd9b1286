"""What one call to `learn` did, for the user."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from nosos.methods.protocol import Additive, Coder
from nosos.model.training.dataset import ALREADY_LEARNED, DUPLICATE, Dataset
from nosos.model.training.preprocessing import ONLY_ANSWERS, Selection
from nosos.model.training.reconciling import Reconciled
from nosos.model.training.sample import Sample
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records
from nosos.notes.labels import near_matches
from nosos.notes.leakage import leakage_warning, naming_their_diagnosis
from nosos.runtime.errors import NososError

WITHDRAWN = "forgotten for good"
_UNUSED = {"diagnoses": "learns only each record's principal diagnosis", "fields": "does not use fields"}


@dataclass(frozen=True)
class Lesson:
    """What a call to `learn` did."""

    notes: int  # new records
    skipped: int  # records that it had learned before
    corrected: int  # records whose diagnoses or fields have changed
    new_diseases: list[str]
    before: dict[str, Any] | None  # how the model did on the new records before it learned them
    identical: int  # new records that are word for word like another patient's
    near_matches: dict[str, str]  # for a new disease, a known one that is spelled almost alike
    left_out: dict[str, int]  # rows, by reason
    sections_left_out: dict[str, int]  # by heading
    warnings: list[str] = field(default_factory=list)


def lesson_of(
    snapshot: Snapshot,
    diseases: set[str],
    spellings: dict[str, str],
    datasets: Sequence[Dataset],
    outcomes: Sequence[Reconciled],
    selections: Sequence[Selection],
    blank: int,
    before: dict[str, Any] | None,
) -> Lesson:
    new, corrected, withdrawn = (
        sum(int(getattr(outcome, name).sum()) for outcome in outcomes)
        for name in ("new", "corrected", "withdrawn")
    )
    repeated = sum(len(outcome.new) for outcome in outcomes) - new - corrected - withdrawn
    left_out = sum((dataset.left_out for dataset in datasets), Counter[str]())
    left_out += Counter({ALREADY_LEARNED: repeated, WITHDRAWN: withdrawn, ONLY_ANSWERS: blank})
    if not new - blank + corrected + repeated + withdrawn:
        reasons = "".join(f" {rows:,} left out: {reason}." for reason, rows in left_out.items())
        raise NososError(
            f"No row has both a note and a diagnosis.{reasons} Check the text and label columns."
        )
    added = diseases - snapshot.labels.spellings.keys()
    new_diseases = [
        label
        for dataset in datasets
        for key, label in dataset.spellings.items()
        if key in added and label == spellings[key]
    ]
    known = [label for key, label in snapshot.labels.spellings.items() if key in diseases]
    sample = sum((selection.sample for selection in selections), Sample()).records[:200]
    return Lesson(
        notes=new - blank,
        skipped=repeated + left_out[DUPLICATE],
        corrected=corrected,
        new_diseases=list(dict.fromkeys(new_diseases)),
        before=before,
        identical=sum(outcome.identical for outcome in outcomes),
        near_matches=near_matches(new_diseases, known),
        left_out=dict(left_out),
        sections_left_out=dict(sum((selection.headings for selection in selections), Counter[str]())),
        warnings=list(dict.fromkeys(_warnings(snapshot, datasets, sample, spellings, corrected))),
    )


def _warnings(
    snapshot: Snapshot,
    datasets: Sequence[Dataset],
    sample: Records,
    spellings: dict[str, str],
    corrected: int,
) -> Iterable[str]:
    for dataset in datasets:
        yield from dataset.source.remarks
        if joined := len(dataset.survey.joined):
            yield f"Records with a row for each of several diagnoses, which were joined: {joined:,}."
        if "sexes" in dataset.unused:
            yield "Some values of sex are neither male nor female, so they rule out no code. Write M and F."
        if "ids" in dataset.unused:
            yield f"The ids of {dataset.source.name} restart, so they were not used to tell records apart."
        if not isinstance(snapshot.learner, Coder):
            yield from (
                f"The method {snapshot.method} {why}."
                for what, why in _UNUSED.items()
                if what in dataset.unused
            )
    if corrected and not isinstance(snapshot.learner, Additive):
        yield f"The method {snapshot.method} learned the corrections, but cannot unlearn the old diagnoses."
    spelled = [[spellings[disease] for disease in own] for own in sample.diagnoses or ()]
    if warning := leakage_warning(sum(naming_their_diagnosis(sample.texts, spelled)), len(sample)):
        yield warning
