"""Reading a stage into a corpus, and choosing its vocabulary. The texts are never held together."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from nosos.methods.topics.corpus.bags import bags, inverse_frequency, presence
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.corpus.words import WordReader, chunks
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.text.tokens import chain_keys

_FEW_NOTES = 50  # a stage this small needs even the words that one note has
_COPIED_WORDS, _COPIES = 6, 3  # a run this long, met this often, is a template's


def read_corpus(
    stage: Iterable[Records],
    reader: WordReader,
    words: Sequence[str],
    diseases: Sequence[str],
    more_words: int,
    teacher: Callable[[Sequence[str]], Array],
) -> Corpus:
    """Known words and diseases keep their places, and the stage's own follow."""
    index = {word: place for place, word in enumerate(words)}
    places = {disease: place for place, disease in enumerate(diseases)}
    parts, labels, vectors, copies = [], [], [], np.zeros(0)
    patients, numbers = [], {"": -1}
    for batch in stage:
        named = map(str.strip, batch.patients or [""] * len(batch.texts))
        patients += [numbers.setdefault(patient, len(numbers)) for patient in named]
        labels += [places.setdefault(disease, len(places)) for disease in batch.principal]
        for rows in chunks(batch.texts):
            sequence = reader.read(texts := batch.texts[rows])
            for word in sequence.spellings:
                index.setdefault(word, len(index))
            columns = sequence.columns(index)
            parts.append(bags(sequence.notes, columns, (len(texts), len(index))))
            vectors.append(teacher(texts))
            copies = np.pad(copies, (0, len(index) - len(copies)))
            copies += np.bincount(columns[_copied(columns)], minlength=len(index))
    if not index:
        raise NososError(
            "The notes hold no words to learn topics from. Check which column is read as the text."
        )
    for part in parts:
        part.resize(part.shape[0], len(index))
    counts, spellings = vstack(parts, "csr"), list(index)
    del parts
    kept = np.concatenate([np.arange(len(words)), _best_words(counts, len(words), more_words)])
    vocabulary = [spellings[place] for place in kept]
    return Corpus(
        vocabulary,
        (copies / np.maximum(counts.sum(axis=0), 1))[kept],
        reader.medical_scores(vocabulary),
        list(places),
        counts[:, kept].sorted_indices(),
        np.array(labels),
        np.array(patients),
        np.ones(len(labels)),
        np.zeros(len(labels), bool),
        np.concatenate(vectors),
    )


def _best_words(counts: csr_array, first: int, most: int) -> Array:
    """The columns from `first` on that rank highest by TF-IDF."""
    scores = counts.sum(axis=0) * inverse_frequency(counts)
    order = first + np.argsort(-scores[first:], kind="stable")
    shared = presence(counts).sum(axis=0)[order] > 1
    return (
        order[:most] if counts.shape[0] < _FEW_NOTES or not (first or shared.any()) else order[shared][:most]
    )


def _copied(columns: Array) -> Array:
    """Which words lie in a long run that stands, word for word, in several places."""
    starts = len(columns) - _COPIED_WORDS + 1
    if starts < _COPIES:
        return np.zeros(len(columns), bool)
    keys = np.ones(starts, np.int64)
    for shift in range(_COPIED_WORDS):
        keys = chain_keys(keys, columns[shift : shift + starts])  # type: ignore[arg-type, assignment]
    _, runs, copies = np.unique(keys, return_inverse=True, return_counts=True)
    return np.convolve(copies[runs] >= _COPIES, np.ones(_COPIED_WORDS)) > 0
