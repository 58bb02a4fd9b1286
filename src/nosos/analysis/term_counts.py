"""How many learned notes name each term of the lexicon, as far as a model's sums can tell.

The sums count single tokens and pairs of tokens, where a token is a word or a Chinese character. So a term of
one or two tokens has an exact count, and a longer one only an upper bound: the count of its rarest pair.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nosos.entities.reader import Reader
from nosos.entities.spelling import plurals
from nosos.methods.closed_form.reading import read_features
from nosos.methods.protocol import Counting
from nosos.runtime.arrays import Array
from nosos.text.features import PAIR, TOKEN

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SMALLEST_COUNT = 5
FINDING_TYPES = ("symptom", "disease")
_UNINFORMATIVE_TYPES = ("feature", "place")  # such as "severe" and "left"
_MOSTLY = 0.8
_vocabularies: dict[str, "Vocabulary"] = {}  # by the reader's digest


class Term(NamedTuple):
    text: str
    type: str
    assertion: str
    parts: tuple[int, ...]  # the features of its pairs of tokens, or of its only token
    joints: tuple[int, ...]  # those of the tokens that two of its pairs share
    own: tuple[int, ...]  # the parts that only this term has, and the terms that contain it

    @property
    def exact(self) -> bool:
        return len(self.parts) == 1


class Vocabulary:
    def __init__(self, reader: Reader) -> None:
        self.terms = list(_terms(reader))
        self.features = np.unique([feature for term in self.terms for feature in term.parts + term.joints])


class TermCounts:
    """The terms that enough notes may name. Rows follow `terms`, and columns the learner's diseases."""

    def __init__(self, learner: Counting, reader: Reader) -> None:
        if reader.digest not in _vocabularies:
            _vocabularies[reader.digest] = Vocabulary(reader)
        vocabulary = _vocabularies[reader.digest]
        totals, by_disease = learner.feature_counts(vocabulary.features)
        common = set(vocabulary.features[totals >= SMALLEST_COUNT].tolist())
        self.terms = [term for term in vocabulary.terms if common.issuperset(term.parts)]
        self._features, self._by_feature = vocabulary.features, by_disease.tocsc()
        width = max((len(term.parts) for term in self.terms), default=1)
        padded = [term.parts + term.parts[:1] * (width - len(term.parts)) for term in self.terms]
        parts = np.searchsorted(vocabulary.features, np.reshape(padded, (-1, width)))
        self.notes: Array = totals[parts].min(axis=1)
        self.by_disease: csr_array = reduce(lambda a, b: a.minimum(b), (by_disease[rows] for rows in parts.T))
        self._by_term = self.by_disease.tocsc()

    def of(self, disease: int) -> Array:
        """Each term's count among one disease's notes."""
        return np.asarray(self._by_term[:, [disease]].toarray()[:, 0])

    def credible(self, disease: int) -> Array:
        """The rows of the terms that enough of a disease's notes name, less those whose count misleads."""
        counts, by_feature = self.of(disease), self._by_feature[:, [disease]]
        count_of = dict(
            zip(self._features[by_feature.indices].tolist(), by_feature.data.tolist(), strict=True)
        )
        rows = np.flatnonzero(counts >= SMALLEST_COUNT).tolist()
        rows = [row for row in rows if _is_near_its_bound(self.terms[row], counts[row], count_of)]
        # Chinese has no spaces, so the count of 血尿 includes every 血尿酸.
        longer = defaultdict[int, list[int]](list)
        for row in rows:
            for part in self.terms[row].parts * (not self.terms[row].text.isascii()):
                longer[part].append(row)

        def is_inside_another(row: int) -> bool:
            term = self.terms[row]
            others = (other for other in longer[term.parts[0]] if counts[other] >= _MOSTLY * counts[row])
            return any(other != row and term.text in self.terms[other].text for other in others)

        return np.array([row for row in rows if not is_inside_another(row)], np.intp)


def _is_near_its_bound(term: Term, bound: int, count_of: dict[int, int]) -> bool:
    """Whether a pair that no other term has sets the bound, or a Markov chain expects half of the bound."""
    if term.exact or any(bound >= _MOSTLY * count_of[part] for part in term.own):
        return True
    pairs, joints = ([count_of.get(one, 0.5) for one in own] for own in (term.parts, term.joints))
    return bool(np.prod(pairs, dtype=float) / np.prod(joints, dtype=float) >= bound / 2)


def _terms(reader: Reader) -> Iterator[Term]:
    """Each term as the model reads it alone, and each finding as it reads it after a denial."""
    types = {
        term.lower(): type_
        for term, type_ in reader.terms.items()
        if len(term) > 1 and type_ not in _UNINFORMATIVE_TYPES and term not in reader.ambiguous_terms
    }
    types |= {form: types[term] for term in types for form in plurals(term) if form not in types}
    findings = [term for term in types if types[term] in FINDING_TYPES]
    denials = [("no " if term.isascii() else "无") + term for term in findings]
    tokens, features, _ = read_features([*types, *denials], reader)
    spans = list(pairwise(tokens.bounds.tolist()))
    words, pairs = features[:, TOKEN].tolist(), features[:, PAIR].tolist()
    readings = [(text, "present", *span) for text, span in zip(types, spans, strict=False)]
    readings += [
        (text, "negated", start + 1, end)
        for text, (start, end) in zip(findings, spans[len(types) :], strict=True)
    ]
    terms: dict[tuple[int, ...], Term] = {}
    for text, assertion, start, end in readings:
        parts = tuple(pairs[start + 1 : end] or words[start:end])
        if parts and all(parts):  # no pair spans a hyphen or a slash
            joints = tuple(filter(None, words[start + 1 : end - 1]))
            terms.setdefault(parts, Term(text, types[text], assertion, parts, joints, ()))
    holders = defaultdict[int, list[str]](list)
    for term in terms.values():
        for part in term.parts:
            holders[part].append(term.text)
    for term in terms.values():
        yield term._replace(
            own=tuple(part for part in term.parts if all(term.text in one for one in holders[part]))
        )
