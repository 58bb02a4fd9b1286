"""What a model made of labelled notes: all that scores need, and none of the text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from nosos.analysis.answers import Answers, Diagnoses
from nosos.analysis.grouping import column_of
from nosos.analysis.metrics import NO_ANSWER
from nosos.codes import CodeTable
from nosos.model.inference.abstention import SURE
from nosos.model.inference.assessment import Assessment
from nosos.model.inference.predictor import Predictor
from nosos.model.labels import Labels
from nosos.model.training.dataset import Dataset
from nosos.notes.leakage import naming_their_diagnosis
from nosos.runtime.arrays import Array

RANKED = 100  # suggestions a note, for several diagnoses
_SAMPLED_A_BLOCK = 1000


@dataclass(frozen=True)
class Disease:
    key: str
    label: str
    title: str  # from a code table, unless the label says it already


class Outcomes:
    """Grows by a block of notes at a time. Blocks may come from different models, as in cross-validation."""

    def __init__(self, labels: Labels, datasets: Sequence[Dataset], several: bool, by: Sequence[str]) -> None:
        self.several, self.codes = several, labels.table
        self.diseases: list[Disease] = []  # by number
        self.columns: dict[str, list[str]] = {name: [] for name in by}
        self.patients: list[str] = []
        self.counts = Counter[str]()  # of "sections", "secondary", "sampled" and "naming"
        self._spellings = {key: label for own in reversed(datasets) for key, label in own.spellings.items()}
        self._spellings |= labels.spellings
        self._numbers: dict[str, int] = {}
        self._answers: list[Answers] = []
        self._arrays: dict[str, list[Array]] = {}

    def add(self, predictor: Predictor, part: Assessment, learned_notes: Counter[str]) -> None:
        """`learned_notes` counts the notes of each disease that this predictor's model has learned."""
        recorded = part.records.diagnoses or []
        diagnoses = recorded if self.several else [own[:1] for own in recorded]
        keys = list(chain.from_iterable(diagnoses))
        true = Diagnoses(np.repeat(np.arange(len(diagnoses)), list(map(len, diagnoses))), self.numbers(keys))
        ranked, confidence = self._ranking(predictor, part)
        selected = self._selected(predictor, part, ranked)
        self._answers.append(Answers(true, selected, ranked))
        arrays = {
            "confidence": confidence,
            "uncertain": part.doubts != SURE,
            "true_learned_notes": self._looked_up(learned_notes, true.diseases),
            "selected_learned_notes": self._looked_up(learned_notes, selected.diseases),
        }
        if predictor.calibration:
            members = predictor.differentials(part)
            places = part.places(true.notes, predictor.names.columns(keys))
            hits = np.bincount(true.notes, members[true.notes, places] & (places >= 0))
            arrays |= {"covered": hits / np.bincount(true.notes), "sizes": members.sum(axis=1)}
        for name, array in arrays.items():
            self._arrays.setdefault(name, []).append(array)
        if self.columns:
            self._add_columns(part)
        self.counts.update(sections=part.sections_left_out, secondary=sum(map(len, recorded)) - len(keys))
        self._count_naming(part.read.texts, diagnoses)

    def __len__(self) -> int:
        return sum(map(len, self._answers))

    def __getitem__(self, name: str) -> Array:
        """One of the arrays that `add` names, for all blocks."""
        return np.concatenate(self._arrays[name])

    @cached_property
    def answers(self) -> Answers:
        return Answers.concatenate(self._answers)

    def numbers(self, keys: Sequence[str]) -> Array:
        for key in dict.fromkeys(keys):
            if key not in self._numbers:
                self._number(key, self._spellings[key])
        return np.fromiter(map(self._numbers.__getitem__, keys), np.int32, len(keys))

    def _number(self, key: str, label: str) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self.diseases)
            label = self._spellings.get(key, label)
            self.diseases.append(Disease(key, label, title_of(label, self.codes)))
        return self._numbers[key]

    def _numbers_of_columns(self, predictor: Predictor, columns: Array) -> Array:
        numbers = np.full(columns.max(initial=0) + 2, NO_ANSWER, np.int32)  # the last is for the column -1
        used = np.flatnonzero(np.bincount(columns[columns >= 0]))
        names = predictor.names
        numbers[used] = list(map(self._number, map(names.key, used.tolist()), names.labels(used)))
        return np.asarray(numbers[columns])

    def _ranking(self, predictor: Predictor, part: Assessment) -> tuple[Array, Array]:
        depth = RANKED if self.several else 3
        columns, probabilities = part.ranking(depth)
        ranked = np.full((len(columns), depth), NO_ANSWER, np.int32)
        ranked[part.answered, : columns.shape[1]] = self._numbers_of_columns(
            predictor, columns[part.answered]
        )
        return ranked, probabilities[:, 0] * part.answered

    def _selected(self, predictor: Predictor, part: Assessment, ranked: Array) -> Diagnoses:
        if part.selected is None:
            return Diagnoses(np.flatnonzero(part.answered), ranked[part.answered, 0])
        listing = part.listing(part.selected)
        notes = np.repeat(np.arange(len(ranked)), np.diff(listing.bounds))
        return Diagnoses(notes, self._numbers_of_columns(predictor, listing.columns))

    def _looked_up(self, counts: Counter[str], numbers: Array) -> Array:
        distinct, places = np.unique(numbers, return_inverse=True)
        return np.array([counts[self.diseases[number].key] for number in distinct.tolist()], np.int64)[places]

    def _add_columns(self, part: Assessment) -> None:
        self.patients += part.records.patients or [""] * len(part.records)
        for name, values in self.columns.items():
            values += column_of(part.records, name)

    def _count_naming(self, texts: list[str], diagnoses: list[tuple[str, ...]]) -> None:
        step = len(texts) // _SAMPLED_A_BLOCK + 1
        names = [[*self._names(own)] for own in diagnoses[::step]]
        self.counts.update(sampled=len(names), naming=sum(naming_their_diagnosis(texts[::step], names)))

    def _names(self, keys: Iterable[str]) -> Iterable[str]:
        diseases = (self.diseases[self._numbers[key]] for key in keys)
        return (disease.title or disease.label for disease in diseases)


def title_of(label: str, codes: CodeTable | None) -> str:
    """A code's name in the table, unless the label has it already."""
    row = None if codes is None else codes.find(label)
    name = "" if codes is None or row is None else codes[row].name
    return "" if name.casefold() in label.casefold() else name
