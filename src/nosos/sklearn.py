"""nosos as a scikit-learn classifier, of one diagnosis a note or of several."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted

from nosos.methods import DEFAULT_METHOD
from nosos.model import Model, snapshot_of
from nosos.notes import Records, read_notes
from nosos.notes.frames import library_of
from nosos.notes.values import as_labels, as_texts
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

_SETTING = "settings__"


class DiagnosisClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`X` is a list or one column of notes, or a data frame that also holds the columns named in `fields`.

    `y` has a label for each note, or a list of labels, or is an indicator matrix, and `predict` answers in
    the same form. `settings` holds further arguments of `Model`, such as `{"topics": 20}`. A search reaches
    each of them as `settings__topics`, or simply as `topics`.
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        sections: str = "admission",
        seed: int = 0,
        fields: Sequence[str] = (),
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.sections = sections
        self.seed = seed
        self.fields = fields
        self.settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own: dict[str, Any] = super().get_params(deep)
        return own | {_SETTING + name: value for name, value in (self.settings or {}).items() if deep}

    def set_params(self, **params: Any) -> Self:
        """A setting that the method lacks is refused by `fit`."""
        super().set_params(**{name: params.pop(name) for name in self.get_params(deep=False).keys() & params})
        if params:
            changed = {name.removeprefix(_SETTING): value for name, value in params.items()}
            self.settings = (self.settings or {}) | changed
        return self

    def fit(self, X: Any, y: Any) -> Self:
        self.__dict__.pop("model_", None)
        return self.partial_fit(X, y)

    def partial_fit(self, X: Any, y: Any, classes: Iterable[Any] | None = None) -> Self:
        """One more stage. `classes` is not needed: diseases that are new are added."""
        target, first = _target(y), not hasattr(self, "model_")
        if first:
            model = Model(self.method, sections=self.sections, **{"seed": self.seed, **(self.settings or {})})
        elif target.form == self.target_form_:
            model = self.model_
        else:
            raise NososError(f"The first stage gave y as {self.target_form_}. Give every stage in that form.")
        model.learn(self._records(X), target.diagnoses)
        met = [target.classes, [] if first else self.classes_, [] if classes is None else list(classes)]
        self.model_: Model = model
        self.target_form_: str = target.form
        self.classes_: Array = unique_labels(*(labels for labels in met if len(labels)))
        return self

    def predict_proba(self, X: Any) -> Array:
        """A column for each of `classes_`. With one label a note, spellings of one disease share its part."""
        check_is_fitted(self, "model_")
        columns = self._columns()
        probabilities = np.pad(self.model_.probabilities(self._records(X)), ((0, 0), (0, 1)))[:, columns]
        if self.target_form_ == "labels":
            probabilities /= np.bincount(columns)[columns]
            probabilities /= probabilities.sum(axis=1, keepdims=True).clip(1e-300)  # without unlearned codes
        return probabilities

    def predict(self, X: Any) -> Any:
        check_is_fitted(self, "model_")
        if self.target_form_ == "labels":
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        selected = self._selected(X)
        if self.target_form_ == "lists":
            return [self.classes_[row].tolist() for row in selected]
        return selected.astype(int)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of labelled notes whose diagnosis, or whole set of diagnoses, is right."""
        key, truth = snapshot_of(self.model_).labels.key, _target(y).diagnoses
        predicted = self.predict(X)
        pairs = zip(truth, _target(predicted, self.target_form_).diagnoses, strict=True)
        right = [set(map(key, true)) == set(map(key, guessed)) for true, guessed in pairs]
        counted = [bool(true) or self.target_form_ != "labels" for true in truth]
        weights = np.multiply(counted, 1 if sample_weight is None else sample_weight)
        return float(np.average(right, weights=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags

    def _records(self, X: Any) -> Records:
        if self.fields or (library_of(X) and np.shape(X)[1:] != (1,)):
            if not library_of(X):
                raise NososError("With fields, X must be a data frame that holds them and the notes.")
            return read_notes(X, fields=self.fields, labelled=False)
        if len(getattr(X, "shape", ())) == 2:
            if X.shape[1] != 1:
                raise NososError(f"X has {X.shape[1]} columns. Give the notes themselves, as one column.")
            X = np.asarray(X, object)[:, 0]
        return Records(as_texts(X))

    def _columns(self) -> Array:
        """Each class's column in the model, or one past the last for a class that it never learned."""
        snapshot = snapshot_of(self.model_)
        columns = snapshot.predictor().names.columns(map(snapshot.labels.key, as_labels(self.classes_)))
        learned = len(snapshot.diseases)
        return np.where((columns < 0) | (columns > learned), learned, columns)

    def _selected(self, X: Any) -> Array:
        """Note by class. Where no learned note had several diagnoses, the likeliest one is selected."""
        predictor, columns = snapshot_of(self.model_).predictor(), self._columns()
        parts = [np.empty((0, len(predictor.labels)), bool)]
        for part in predictor.assess([self._records(X)]):
            parts.append(
                (part.leading(1) if part.selected is None else part.selected)[:, : len(predictor.labels)]
            )
        return np.pad(np.concatenate(parts), ((0, 0), (0, 1)))[:, columns]


class _Target(NamedTuple):
    form: Literal["labels", "lists", "an indicator matrix"]
    diagnoses: list[tuple[str, ...]]
    classes: list[Any]  # as they were given


def _target(y: Any, form: str | None = None) -> _Target:
    """What `y` says of each note. Missing labels, such as NaN, are left out."""
    given: Any = y.toarray() if issparse(y) else np.asarray(y, object) if hasattr(y, "shape") else list(y)
    if getattr(given, "shape", ())[1:] == (1,) and form != "an indicator matrix":
        given = given[:, 0]
    is_list = [isinstance(own, Iterable) and not isinstance(own, str) for own in given]
    if form != "lists" and all(is_list) and _is_indicator(given):
        matrix = np.asarray(given, bool)
        diagnoses = [tuple(map(str, np.flatnonzero(row))) for row in matrix]
        return _Target("an indicator matrix", diagnoses, list(range(matrix.shape[1])))
    rows = [own if several else [own] for own, several in zip(given, is_list, strict=True)]
    spelled = [
        {text: own for text, own in zip(as_labels(row), row, strict=True) if text.strip()} for row in rows
    ]
    classes = list({label for row in spelled for label in row.values()})
    return _Target("lists" if any(is_list) else "labels", list(map(tuple, spelled)), classes)


def _is_indicator(rows: Any) -> bool:
    if len(widths := set(map(len, rows))) != 1 or (widths == {1} and isinstance(rows, list)):
        return False
    matrix = np.asarray(rows, object if isinstance(rows, list) else None)
    return matrix.ndim == 2 and matrix.size > 0 and bool(((matrix == 0) | (matrix == 1)).all())
