"""Whether a note names anything clinical at all, which is far quicker to tell than what it names."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from nosos.entities.reader import Reader
from nosos.runtime.arrays import Array
from nosos.text.characters import HAN
from nosos.text.phrases import Phrases
from nosos.text.tokens import tokenize

# Most notes name something in their first words, which saves reading the rest.
_OPENINGS = (24, 400, None)


def names_a_term(reader: Reader, texts: Sequence[str]) -> Array:
    named = np.zeros(len(texts), bool)
    for length in _OPENINGS:
        if len(rows := np.flatnonzero(~named)):
            tokens = tokenize([texts[row][:length] for row in rows.tolist()])
            found = _telling_terms(reader, bool((tokens.kinds == HAN).any())).find(tokens)
            named[rows] = np.diff(np.searchsorted(found.firsts, tokens.bounds)) > 0
    return named


@lru_cache(8)
def _telling_terms(reader: Reader, chinese: bool) -> Phrases:
    """Without abbreviations, one-character body parts and words such as "weight", which fill any text."""
    return Phrases(
        [
            term
            for term, type_ in reader.terms.items()
            if type_ not in ("place", "feature")
            and not (term in reader.ambiguous_terms and term in reader.vital_signs)
            and (
                len(term) > 3 or not term.isupper()
                if term.isascii()
                else chinese and (len(term) > 1 or type_ == "symptom")
            )
        ]
    )
