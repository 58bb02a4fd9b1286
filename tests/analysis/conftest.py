import random

import pytest

SIGNS = {
    "Gout": ["swelling", "toe", "redness"],
    "Asthma": ["wheeze", "cough", "inhaler"],
    "Migraine": ["headache", "nausea", "aura"],
    "Cystitis": ["dysuria", "urgency", "fever"],
}
FILLER = [f"word{first}{second}" for first in "abcdefgh" for second in "klmnopqr"]


@pytest.fixture(scope="session")
def cases():
    """Makes notes that name two signs of each of their diseases, among words that mean nothing."""

    def make(count, seed=0, several=False):
        rng, texts, labels = random.Random(seed), [], []
        for _ in range(count):
            own = rng.sample(sorted(SIGNS), rng.choice([1, 2]) if several else 1)
            signs = [sign for disease in own for sign in rng.sample(SIGNS[disease], 2)]
            texts.append(", ".join(signs + rng.sample(FILLER, 4)))
            labels.append(own if several else own[0])
        return texts, labels

    return make
