import numpy as np
import pytest

import nosos

FINDINGS = {
    "asthma": ["wheeze", "inhaler", "cough"],
    "zoster": ["blisters", "burning", "rash"],
    "migraine": ["headache", "aura", "nausea"],
    "痛风": ["脚趾", "红肿", "尿酸"],
}
TINY = {"dimensions": 12, "hidden": 12, "min_steps": 30, "learning_rate": 0.03, "embedding_rate": 0.01}


@pytest.fixture(scope="session")
def stages():
    """Two stages of two diseases, each as texts and labels."""
    random = np.random.default_rng(0)

    def stage(diseases):
        labels = diseases * 12
        notes = (
            [*random.permutation(FINDINGS[label])[:2], "seen", "today", f"bed {n}"]
            for n, label in enumerate(labels)
        )
        return [" ".join(random.permutation(words)) for words in notes], labels

    return stage(["asthma", "zoster"]), stage(["migraine", "痛风"])


@pytest.fixture(scope="session")
def taught():
    def teach(method, *stages, **settings):
        model = nosos.Model(method, **(TINY | settings))
        for stage in stages:
            model.learn(*stage)
        return model

    return teach
