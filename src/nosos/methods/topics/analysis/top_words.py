"""The words and the whole terms that stand for each topic."""

import numpy as np
from scipy.sparse import csc_array, csr_array

from nosos.methods.topics.analysis.quality import TOP_WORDS
from nosos.methods.topics.corpus.bags import presence
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.corpus.npmi import pairwise_npmi
from nosos.methods.topics.corpus.word_weights import originality
from nosos.methods.topics.corpus.words import assertion_prefix
from nosos.runtime.arrays import Array

FREQUENT_WORDS, DISTINCTIVE_WORDS, TERMS = 15, 10, 8
_CANDIDATES = 50
_SAMPLE_SHARE = 0.2  # two words are a safe pair if they would still meet in this share of the notes
_FEWEST_WITH_WORD, _FEWEST_WITH_TERM = 5, 2  # patients
_FAINTEST_TERM, _FAINTEST_WORD = 0.03, 1e-4  # of the topic's best score; the rest is noise
_ABSENT_WEIGHT = 0.3  # of a denied term or a relative's, which is often only an item of a checklist
_WHOLE_TERM_SHARE = 0.4  # a longer term stands in for one inside it, if it scores this much of it


def is_common_enough(corpus: Corpus, counts: csr_array, is_term: Array | bool = False) -> Array:
    """A word that few patients have, such as a name, is not shown. A clinical term is no name."""
    fewest = np.clip(1 + len(corpus) // 50, 2, np.where(is_term, _FEWEST_WITH_TERM, _FEWEST_WITH_WORD))
    return np.asarray(corpus.patients_with(counts) >= fewest)


def likeliest_words(words: Array, corpus: Corpus) -> Array:
    """A row a topic, as the papers rank them. Words are places in the vocabulary, padded with -1."""
    return _ranked(words.T * is_common_enough(corpus, corpus.counts), FREQUENT_WORDS)


def characteristic_words(mixtures: Array, corpus: Corpus, coherence: float) -> Array:
    """The words whose share of a topic's notes most exceeds their share of all notes, less fillers.

    Medical words count more, and a form's less.
    Of the top ten, the share `coherence` is chosen among the next best for meeting in the same notes.
    """
    present, credit = presence(corpus.counts).tocsc(), np.sqrt(originality(corpus))
    excess = _shares(mixtures, present) - present.mean(axis=0)
    # A word that is no commoner here only fills a place that nothing else would.
    scores = np.maximum(excess, 1e-9 * present.mean(axis=0))
    scores *= credit * (1 + corpus.medical) * _fit_to_show(corpus)
    kept, rows = round(TOP_WORDS * max(1 - coherence, 0)), _ranked(scores, _CANDIDATES)
    for row, own, notes in zip(rows, excess, mixtures.sum(axis=0), strict=True):
        words = row[row >= 0][: TOP_WORDS + int(notes)]  # few notes have few words that are their own
        words = words[own[words] > 0]
        row[: len(words)] = words[_most_coherent_first(present, words, credit[words], kept)]
    return rows[:, :FREQUENT_WORDS]


def distinctive_words(words: Array, corpus: Corpus, shown: Array) -> Array:
    """Of the words not `shown`, those that are likely in a topic and mostly its own."""
    scores = np.pad((words.T * _fit_to_show(corpus)) ** 1.5 / (words.sum(axis=1) + 1e-12), ((0, 0), (0, 1)))
    best = scores.max(axis=1, keepdims=True)
    np.put_along_axis(scores, shown, 0, axis=1)
    return _ranked(scores * (scores > _FAINTEST_WORD * best), DISTINCTIVE_WORDS)


def top_terms(
    mixtures: Array, siblings: Array, terms: list[str], present: csr_array, weights: Array
) -> list[list[str]]:
    """The terms that most set each topic's notes apart, both from all notes and from its disease's."""
    shares = _shares(mixtures, present)
    only_child = siblings.sum(axis=0)[:, None] == 1
    elsewhere = present.mean(axis=0)
    elsewhere = np.where(only_child, elsewhere, (elsewhere + _shares(mixtures @ siblings, present)) / 2)
    scores = weights * shares * np.log((shares + 1e-9) / (elsewhere + 1e-9))
    main = np.eye(len(siblings), dtype=np.float32)[mixtures.argmax(axis=1)]
    scores *= (present.T @ main).T > 1
    scores *= [_ABSENT_WEIGHT if assertion_prefix(term) else 1 for term in terms]
    scores *= scores > _FAINTEST_TERM * scores.max(axis=1, keepdims=True, initial=0)
    return [
        _whole_terms({terms[place]: own[place] for place in ranked if place >= 0})
        for own, ranked in zip(scores, _ranked(scores, _CANDIDATES), strict=True)
    ]


def _whole_terms(scores: dict[str, float]) -> list[str]:
    """The best terms, each in its fullest common wording, and none inside another."""
    chosen: list[str] = []
    for term, score in scores.items():
        fuller = (
            other for other in scores if _is_in(term, other) and scores[other] >= _WHOLE_TERM_SHARE * score
        )
        whole = max(fuller, key=len)
        if not any(_is_in(whole, other) or _is_in(other, whole) for other in chosen):
            chosen.append(whole)
    return chosen[:TERMS]


def _is_in(term: str, other: str) -> bool:
    """A denied term, or a relative's, is no wording of the plain one."""
    return term in other and assertion_prefix(term) == assertion_prefix(other)


def _most_coherent_first(present: csc_array, words: Array, credit: Array, kept: int) -> Array:
    """An order of `words`. Past the first `kept`, those with the least NPMI leave the top ten one by one."""
    npmi, columns = pairwise_npmi(present, words), present[:, words]
    npmi = np.minimum(npmi, npmi * np.outer(credit, credit) ** 2)  # a form's words always meet
    unmet = np.exp(-_SAMPLE_SHARE * (columns.T @ columns).toarray())
    expected = (npmi * (1 - unmet) - unmet) * (1 - np.eye(len(words)))
    staying = np.ones(len(words), bool)
    while staying.sum() > TOP_WORDS:
        staying[kept + np.where(staying, expected @ staying, np.inf)[kept:].argmin()] = False
    return np.argsort(~staying, kind="stable")


def _shares(mixtures: Array, present: csr_array | csc_array) -> Array:
    """For each topic, the share of notes that have each column, where a note counts by its mixture."""
    return np.asarray((present.T @ mixtures / (mixtures.sum(axis=0) + 1e-9)).T)


def _fit_to_show(corpus: Corpus) -> Array:
    return np.asarray(is_common_enough(corpus, corpus.counts, corpus.medical > 0) & ~corpus.fillers)


def _ranked(scores: Array, count: int) -> Array:
    scores = np.pad(scores, ((0, 0), (0, count)))
    order = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(scores, order, axis=1) > 0, order, -1)
