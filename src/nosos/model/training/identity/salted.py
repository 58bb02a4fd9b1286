"""Know again the records of which a model has only a digest of the disease and the text together."""

from collections.abc import Iterable, Sequence

import numpy as np

from nosos.model.labels import Labels
from nosos.model.training.identity.fingerprints import Fingerprints, normal_form, salted_digests, text_digests
from nosos.notes import Records

_MOST_TRIES = 1_500_000  # texts times diseases a batch; past that, a text is tried only with its row's own


def unsalted(
    held: Fingerprints, salts: Sequence[str], labels: Labels, batches: Iterable[Records]
) -> Fingerprints:
    """The held records, with the plain digest of each salted text that these batches have."""
    if not len(rows := np.flatnonzero(held.salted)):
        return held
    known = np.unique(held.text[rows])
    salts_of: dict[str, list[str]] = {}
    for salt in salts:
        salts_of.setdefault(labels.key(salt), []).append(salt)
    plain = np.zeros(len(known), np.uint64)
    for records in batches:
        texts = list(map(normal_form, records.texts))
        tried = dict.fromkeys(salts, texts) if len(salts) * len(texts) <= _MOST_TRIES else {}
        if not tried:
            for text, diseases in zip(texts, records.diagnoses or (), strict=False):
                for salt in (salt for disease in diseases for salt in salts_of.get(disease, ())):
                    tried.setdefault(salt, []).append(text)
        for salt, own in tried.items():
            places = np.searchsorted(known[:-1], digests := salted_digests(salt, own))
            hits = np.flatnonzero(known[places] == digests)
            plain[places[hits]] = text_digests([own[hit] for hit in hits])
    found = plain[np.searchsorted(known, held.text[rows])]
    if not found.any():
        return held
    return held.updated(rows[found != 0], text=found[found != 0], salted=np.zeros(1, bool))
