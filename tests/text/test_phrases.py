import numpy as np
import pytest

from nosos.text.phrases import Phrases
from nosos.text.tokens import tokenize


@pytest.mark.parametrize(
    "phrases",
    [
        [],
        [""],
        ["no sign of", "sign of no", "", " r/o  ACS ", "38.5 °C", "未见 CT异常", "a\tb c\u00add \u0301e"],
    ],
)
def test_phrases_have_the_tokens_that_they_would_have_in_a_note(phrases):
    listed, written = Phrases(phrases).tokens, tokenize(phrases)
    np.testing.assert_array_equal(listed.keys, written.keys)
    np.testing.assert_array_equal(listed.bounds, written.bounds)
