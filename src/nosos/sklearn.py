"""nosos as a scikit-learn classifier."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted, column_or_1d

from nosos.methods import DEFAULT_METHOD
from nosos.model import Model
from nosos.notes.labels import disease_key
from nosos.notes.values import as_labels
from nosos.runtime.arrays import Array


class DiagnosisClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`X` is a list or one column of notes. `settings` holds the method's own, such as `{"topics": 20}`."""

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        sections: str = "admission",
        seed: int = 0,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.sections = sections
        self.seed = seed
        self.settings = settings

    def fit(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        self.__dict__.pop("model_", None)
        return self.partial_fit(X, y)

    def partial_fit(self, X: Iterable[Any], y: Iterable[Any], classes: Iterable[Any] | None = None) -> Self:
        """One more stage. `classes` is not needed: diseases that are new are added."""
        first = not hasattr(self, "model_")
        model = (
            Model(self.method, sections=self.sections, **{"seed": self.seed, **(self.settings or {})})
            if first
            else self.model_
        )
        labels = column_or_1d(y)
        model.learn(_notes(X), labels)
        labels = labels[[bool(disease_key(label)) for label in as_labels(labels)]]
        met = [labels] if first else [labels, self.classes_]
        self.model_: Model = model
        self.classes_: Array = unique_labels(*met, *([] if classes is None else [np.asarray(classes)]))
        return self

    def predict_proba(self, X: Iterable[Any]) -> Array:
        """Labels that are spellings of one disease share its probability."""
        check_is_fitted(self, "model_")
        column = {disease: place for place, disease in enumerate(self.model_.learner.diseases)}
        columns = np.array(
            [column.get(disease_key(label), len(column)) for label in as_labels(self.classes_)]
        )
        probabilities = np.pad(self.model_.probabilities(_notes(X)), ((0, 0), (0, 1)))
        shares: Array = probabilities[:, columns] / np.bincount(columns)[columns]
        return shares

    def predict(self, X: Iterable[Any]) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _notes(X: Any) -> Iterable[Any]:
    return column_or_1d(np.asarray(X, object)) if getattr(X, "ndim", 1) == 2 else X  # type: ignore[no-any-return]
