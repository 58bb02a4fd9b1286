"""Prequential evaluation: each stage is scored by weights that have not learned it."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from nosos.entities.mentions import names_a_term
from nosos.methods.protocol import Additive, Method, Prediction
from nosos.model.inference.abstention import SURE, are_one_word, has_something_to_go_on
from nosos.model.inference.novelty import (
    FEWEST_SUMMARISED,
    centroids,
    margins,
    pooled,
    probability_margins,
)
from nosos.model.training.association import agreement, cohesion, indicator, share_of_agreement
from nosos.model.training.sample import Sample
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

_HELD_OUT = 3  # one note in so many
_FEWEST_SPLIT = _HELD_OUT * FEWEST_SUMMARISED
_RELATED = 3.0  # standard deviations
_LEAST_SHARE = 0.15
_FEWEST_AGREEING, _FEWEST_COHERING = 30, 150  # notes, for the lack of each sign to mean anything


@runtime_checkable
class Validating(Protocol):
    """A method that has just learned a stage, and kept some of its notes from training."""

    held_out_probabilities: Array


class Review:
    """What a sample of a stage shows, set against the model as it was before the stage."""

    def __init__(self, model: Snapshot, sample: Sample) -> None:
        self._model, self._sample = model, sample
        self._known = _of_diseases(sample.records, model.learner)
        self._prediction = model.learner.predict(self._known) if len(self._known) else None

    def before(self) -> dict[str, Any] | None:
        """How many notes of known diseases were scored, and how often the first suggestion was right."""
        if self._prediction is None:
            return None
        return {"notes": len(self._known), "accuracy": round(float(self._right(self._prediction).mean()), 4)}

    def check_labels(self) -> None:
        """Refuse labels that neither the model nor the notes bear out, if there are enough to tell."""
        agreeing, share, can_tell = self._agreement()
        # Neighbouring rows are often alike, so labels that are shifted by a row can still agree a little.
        if can_tell and (agreeing < _RELATED / 2 or share < _LEAST_SHARE):
            raise _unrelated()
        if agreeing < _RELATED:
            check_labels(self._sample.records, suspect=can_tell)

    def summary(self, learner: Method) -> dict[str, Any] | None:
        """What novelty needs to know of the stage, once `learner` has learned it."""
        model, texts, notes = self._model, self._sample.records.texts, self._sample.notes
        if len(texts) < FEWEST_SUMMARISED:
            return None
        summary: dict[str, Any] = {
            "with_terms": round(float(names_a_term(model.reader, texts).mean()), 2),
            "one_word": round(float(are_one_word(texts).mean()), 2),
        }
        found = self._unseen_margins(
            learner, pooled([*model.history.summaries(), (notes, summary)], "with_terms")
        )
        if len(found) < FEWEST_SUMMARISED:
            return summary
        model_notes = model.history.notes + notes
        return summary | {"held_out": len(found), "model_notes": model_notes, "margins": centroids(found)}

    def _unseen_margins(self, learner: Method, with_terms: float) -> Array:
        if isinstance(learner, Validating) and len(learner.held_out_probabilities):
            return probability_margins(learner.held_out_probabilities)
        if not isinstance(learner, Additive):
            return np.empty(0)
        records, prediction = self._known, self._prediction
        if self._changes_much():
            held_out = self._sample.records[: self._sample.notes // _HELD_OUT]
            rest = learner.minus(learner.blank().learn([held_out]))
            records = _of_diseases(held_out, rest)
            prediction = rest.predict(records) if len(records) else None
        if prediction is None or prediction.probabilities.shape[1] < 2:
            return np.empty(0)
        found, _ = margins(prediction, records.texts, self._model.reader, with_terms)
        return np.asarray(found[has_something_to_go_on(prediction)])

    def _changes_much(self) -> bool:
        """Whether the old weights say too little about the new, so that a further solve is worth its cost."""
        notes, earlier = self._sample.notes, self._model.history.notes
        of_new_diseases = notes * (1 - len(self._known) / len(self._sample.records))
        return notes >= _FEWEST_SPLIT and (10 * notes >= earlier or of_new_diseases >= _FEWEST_SPLIT)

    def _agreement(self) -> tuple[float, float, bool]:
        """Two measures of how well the model bears the labels out, and whether it surely would if right."""
        if self._prediction is None or len(self._known) < _FEWEST_AGREEING:
            return 0, 0, False
        texts = self._known.texts
        sure = self._model.predictor().abstention.judge(texts, texts, self._prediction).doubts == SURE
        if sure.sum() < _FEWEST_AGREEING:
            return 0, 0, False
        probabilities = self._prediction.probabilities[sure]
        labels = indicator(self._known.where(sure).diagnoses or [], self._model.learner.diseases)
        shares = labels.sum(axis=0) / len(probabilities)
        by_chance = shares[probabilities.argmax(axis=1)]
        spread = np.sqrt((by_chance * (1 - by_chance)).sum() + 1)
        expected_lead = (probabilities.max(axis=1).sum() - by_chance.sum()) / spread
        can_tell = bool(shares.max() <= 0.75 and expected_lead > 2 * _RELATED)
        return agreement(probabilities, labels), share_of_agreement(probabilities, labels), can_tell

    def _right(self, prediction: Prediction) -> Array:
        diseases, pairs = self._model.learner.diseases, self._known.diagnoses or []
        firsts = prediction.probabilities.argmax(axis=1).tolist()
        right = [diseases[first] in own for first, own in zip(firsts, pairs, strict=True)]
        return np.asarray(np.array(right) & has_something_to_go_on(prediction))


def check_labels(records: Records, suspect: bool = False) -> None:
    """Refuse labels whose notes are no more alike than any others. Too few to tell pass, unless `suspect`."""
    diagnoses = records.diagnoses or []
    if not suspect and len(diagnoses) < _FEWEST_COHERING:
        return
    labels = indicator(diagnoses, sorted({disease for own in diagnoses for disease in own}))
    sizes = labels.sum(axis=0)
    # Notes with a label of their own show nothing, and neither do those of the one commonest label.
    enough = np.sort(sizes[sizes > 2])[:-1].sum() >= _FEWEST_COHERING / 2
    least = min(1.5 + len(diagnoses) / 250, 4)  # the fewer the notes, the fainter a true relation is
    if (suspect or enough) and cohesion(records, labels) < least:
        raise _unrelated()


def _unrelated() -> NososError:
    return NososError(
        "These diagnoses look unrelated to their notes, so nothing was learned. Check that the label column "
        "is the right one, and was not sorted, shifted or recoded apart from the notes. "
        "To learn them all the same, give --force (force=True in Python)."
    )


def _of_diseases(records: Records, learner: Method) -> Records:
    """The records that have any of the learner's diseases."""
    known = set(learner.diseases)
    return records.where([not known.isdisjoint(own) for own in records.diagnoses or []])
