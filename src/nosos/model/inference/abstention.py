"""Knowing when the model does not know, and what in a note it cannot account for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from nosos.entities.findings import Finding
from nosos.entities.reader import Reader
from nosos.methods.protocol import Additive, Clue, Counting, Method, Prediction
from nosos.model.inference.evidence import FAINTEST
from nosos.model.inference.novelty import NOVEL, Reference, Stages, margins, pooled
from nosos.model.inference.phrase_counts import phrase_counts
from nosos.model.inference.red_flags import RedFlags
from nosos.runtime.arrays import Array

REASONS = (
    None,
    "The note is empty.",
    "The note holds nothing but sections that give the answer away.",
    "The model knows almost none of the note's words. It may be in another language.",
    "The model knows only one disease, so it has nothing to weigh that against.",
    "The note is one word, which is too little to go on.",
    "The model has never met most of the note's words.",
    "The note names no symptom, body part, disease, drug or test, and fits no learned disease.",
    "The note fits the learned diseases worse than nine in ten of their own notes. It may be of another.",
    "No disease stands out from the others.",
    "The note has a red flag that the suggested disease's notes never had.",
    "The model knows only two diseases, and the note is typical of neither.",
    "The note best fits a disease that the model knows only in the other sex. Check the patient's sex.",
)
SURE, EMPTY, ONLY_ANSWERS, FOREIGN, ONE_DISEASE = range(5)
ONE_WORD, UNFAMILIAR, NOT_CLINICAL, POOR_FIT, UNDECIDED = range(5, 10)
RED_FLAG, TWO_DISEASES, OTHER_SEX = range(10, len(REASONS))
NOTHING_TO_GO_ON = (EMPTY, ONLY_ANSWERS, FOREIGN)

_STANDS_OUT = 0.2  # the least probability of a first suggestion
_USUAL = 0.02  # notes of one word are usual once they are this share of those learned, as in a pick list
_SELDOM = 0.01  # of a disease's notes
_LONGEST_WORD = 40  # characters
# A word, perhaps repeated. Chinese has no spaces, and its words have up to four characters.
_ONE_WORD = re.compile(r"[\W\d]*+([\u3400-\u9fff]{1,4}|[^\W\d\u3400-\u9fff]++)(?:[\W\d]*+\1)*[\W\d]*+", re.I)


class Judgement(NamedTuple):
    doubts: Array  # each note's index in `REASONS`
    novelty: Array


@dataclass(frozen=True)
class Abstention:
    diseases: int
    reader: Reader
    reference: Reference
    red_flags: RedFlags
    counting: Counting | None
    one_word_is_usual: bool

    @classmethod
    def of(
        cls, learner: Method, reader: Reader, red_flags: RedFlags, stages: Stages, has_counts: bool
    ) -> Self:
        # Only sums tell how a fit moves as the model changes. Other methods measure it anew at each stage.
        reference = Reference.of(stages, latest_only=not isinstance(learner, Additive))
        counting = learner if isinstance(learner, Counting) and has_counts else None
        return cls(
            len(learner.diseases),
            reader,
            reference,
            red_flags,
            counting,
            pooled(stages, "one_word") >= _USUAL,
        )

    def judge(self, notes: Sequence[str], read: Sequence[str], prediction: Prediction) -> Judgement:
        """`read` is what the method saw of each note. Of several reasons, the plainest is given."""
        best = np.maximum(prediction.probabilities.max(axis=1), _best_unlearned(prediction))
        even = 1 / self.diseases if prediction.selected is None and prediction.unlearned is None else 0
        margin, without_terms = margins(prediction, read, self.reader, self.reference.with_terms)
        novelty = self.reference.novelty(margin)
        found = np.full(len(notes), SURE)
        if self.diseases == 2:  # one of them wins whatever the note, so winning says little
            found[novelty > 0.5] = TWO_DISEASES
        found[self.red_flags.unexplained(read, partial(_suggested, prediction), self.reader).notes] = RED_FLAG
        found[best < max(_STANDS_OUT, 1.2 * even)] = UNDECIDED
        found[novelty > NOVEL] = POOR_FIT
        found[(novelty > NOVEL) & without_terms] = NOT_CLINICAL
        if prediction.overruled is not None:
            found[prediction.overruled] = OTHER_SEX
        found[prediction.familiarity < 0.35] = UNFAMILIAR
        if not self.one_word_is_usual:
            found[are_one_word(read)] = ONE_WORD
        if self.diseases == 1:
            found[:] = ONE_DISEASE
        for row in np.flatnonzero(~has_something_to_go_on(prediction)).tolist():
            found[row] = FOREIGN if read[row].strip() else ONLY_ANSWERS if notes[row].strip() else EMPTY
            novelty[row] = 1
        return Judgement(found, novelty)

    def unexplained(
        self, text: str, columns: Sequence[int], clues: Sequence[Sequence[Clue]]
    ) -> list[tuple[int, int]]:
        """The spans of the present findings that none of these diseases accounts for, each finding once.

        A disease accounts for what its notes had, and for whatever could be shown as evidence for it.
        """
        (findings,) = self.reader.findings([text])
        present = list({each.term: each for each in findings[::-1] if each.assertion == "present"}.values())
        suggested = np.isin(np.arange(self.diseases), columns)
        explained = np.zeros(len(present), bool)
        if self.counting and present:
            explained |= _often_had(self.counting, text, present)[:, suggested].any(axis=1)
        for own in clues:
            explained |= _spoken_for(present, own)
        spans = [(each.start, each.end) for each, known in zip(present, explained, strict=True) if not known]
        _, starts, ends = self.red_flags.unexplained([text], lambda _: suggested[None], self.reader)
        flags = zip(starts.tolist(), ends.tolist(), strict=True)
        spans += [(start, end) for start, end in flags if not any(a < end and start < b for a, b in spans)]
        return sorted(spans)


def has_something_to_go_on(prediction: Prediction) -> Array:
    """Some known words, or the title of a code that no learned note has."""
    return np.asarray((prediction.familiarity >= 0.1) | (_best_unlearned(prediction) >= _STANDS_OUT))


def are_one_word(texts: Sequence[str]) -> Array:
    found = np.fromiter(map(len, map(str.strip, texts)), np.int64, len(texts)) <= _LONGEST_WORD
    found[found] = [bool(_ONE_WORD.fullmatch(texts[row])) for row in np.flatnonzero(found).tolist()]
    return found


def _best_unlearned(prediction: Prediction) -> Array:
    if prediction.unlearned is None:
        return np.zeros(len(prediction.familiarity))
    return np.asarray(prediction.unlearned.probabilities.max(axis=1, initial=0))


def _suggested(prediction: Prediction, rows: Array) -> Array:
    """Note by disease: the first suggestion, and any others that are selected."""
    probabilities = prediction.probabilities[rows]
    suggested = probabilities == probabilities.max(axis=1, keepdims=True)
    return np.asarray(suggested if prediction.selected is None else suggested | prediction.selected[rows])


def _often_had(learner: Counting, text: str, findings: Sequence[Finding]) -> Array:
    """Finding by disease. A finding counts under its plain name, or as it is written."""
    names = [name for each in findings for name in (each.term, text[each.start : each.end])]
    counts = phrase_counts(learner, names).by_disease.reshape(len(findings), 2, -1).max(axis=1)
    return np.asarray(counts > _SELDOM * learner.disease_counts().notes)


def _spoken_for(findings: Sequence[Finding], clues: Sequence[Clue]) -> Array:
    faintest = FAINTEST * max((clue.weight for clue in clues), default=0)
    spans = [clue for clue in clues if clue.field is None]  # these are in order
    totals = np.cumsum([0, *(clue.weight for clue in spans)])
    firsts = np.searchsorted([clue.end for clue in spans], [each.start for each in findings], "right")
    stops = np.searchsorted([clue.start for clue in spans], [each.end for each in findings])
    return np.asarray(totals[stops] - totals[firsts] > max(faintest, 0))
