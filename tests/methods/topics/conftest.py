import numpy as np
import pytest

THEMES, WORDS_A_THEME = "abcdef", 12
# How far each theme raises the odds of each disease. The last two have no effect.
EFFECTS = {"a": ("asthma", 8), "b": ("gout", 8), "c": ("zoster", 8), "d": ("gout", -8)}
DISEASES = ["asthma", "gout", "zoster"]


@pytest.fixture(scope="session")
def planted():
    """Notes that mix themes with filler. A word's first letter names its theme, and z is filler."""
    random = np.random.default_rng(0)
    words = [f"{theme}q{letter}" for theme in THEMES + "z" for letter in "abcdefghijkl"]
    mixtures = random.dirichlet([0.3] * len(THEMES), 1200)
    odds = random.gumbel(size=(len(mixtures), len(DISEASES)))
    for theme, (disease, effect) in EFFECTS.items():
        odds[:, DISEASES.index(disease)] += effect * mixtures[:, THEMES.index(theme)]
    chances = np.repeat(np.pad(0.7 * mixtures, ((0, 0), (0, 1)), constant_values=0.3), WORDS_A_THEME, axis=1)
    texts = [" ".join(random.choice(words, 40, p=row / WORDS_A_THEME)) for row in chances]
    return texts, [DISEASES[disease] for disease in odds.argmax(axis=1)]
