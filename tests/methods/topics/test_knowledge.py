import subprocess
import sys

import numpy as np
import pytest

import nosos
from nosos.methods.topics.analysis.findings import effects
from nosos.methods.topics.knowledge import knowledge_of
from nosos.model import snapshot_of
from nosos.notes import Records


def taught(texts, labels, **settings):
    model = nosos.Model("entm", **settings)
    model.learn(texts, labels, force=True)
    return model


@pytest.fixture(scope="module")
def model(planted):
    return taught(*planted, topics=8)


def theme(topic):
    return "".join(sorted({word[0] for word in topic.words[:10]}))


def test_planted_topics_and_effects_are_recovered(model):
    knowledge = knowledge_of(model)
    assert set("abcdef") <= set(map(theme, knowledge.topics))
    found = {(theme(knowledge.topics[f.topic]), f.label, f.effect > 0) for f in knowledge.findings}
    assert {("a", "asthma", True), ("b", "gout", True), ("c", "zoster", True), ("d", "gout", False)} <= found
    assert (
        not {("a", "asthma", False), ("b", "gout", False), ("c", "zoster", False), ("d", "gout", True)}
        & found
    )
    assert all(f.low < f.effect < f.high and f.low * f.high > 0 for f in knowledge.findings)


def test_weights_are_centred(model):
    weights = np.array([list(topic.weights.values()) for topic in knowledge_of(model).topics])
    np.testing.assert_allclose([*weights.sum(axis=0), *weights.sum(axis=1)], 0, atol=1e-6)


def test_shuffled_labels_give_no_findings(planted):
    texts, labels = planted[0][:300], planted[1][:300]
    shuffles = (np.random.default_rng(seed).permutation(labels) for seed in range(10))
    assert sum(bool(knowledge_of(taught(texts, shuffle, steps=10)).findings) for shuffle in shuffles) <= 1


def test_a_patient_with_many_notes_makes_no_finding_and_is_not_named():
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("abcdefgh"), (600, 6))]
    own, labels = np.reshape(words, (60, 10)), random.choice(["asthma", "gout", "zoster"], 60).repeat(8)
    patients = np.arange(60).repeat(8)
    texts = [" ".join(["cough", *random.choice(own[patient], 8)]) for patient in patients]
    unaware, aware = taught(texts, labels, steps=10), nosos.Model("entm", steps=10)
    aware.learn(Records.of(texts, labels.tolist(), ids=[""] * 480, patients=list(map(str, patients))))
    assert knowledge_of(unaware).findings and not knowledge_of(aware).findings
    assert {word for topic in knowledge_of(aware).topics for word in topic.words} == {"cough"}


def test_chance_alone_seldom_gives_any_finding_however_small_the_counts():
    random, sizes = np.random.default_rng(0), np.array([2, 3, 5, 10, 30, 150])
    alarms = 0
    for _ in range(100):
        rich = random.binomial(sizes, np.geomspace(0.01, 0.5, 20)[:, None])
        rows = np.stack([rich, sizes - rich], axis=-1)
        alarms += effects(np.stack([rows, rows.sum(axis=1, keepdims=True) - rows], axis=2)).significant.any()
    assert alarms <= 5


def test_without_unseen_notes_there_are_no_findings(planted):
    knowledge = knowledge_of(taught(*planted, held_out=0, steps=5))
    assert knowledge.topics and not knowledge.findings and not knowledge.tested_notes


def test_the_top_evidence_matters_more_than_other_words(model, planted):
    topics, falls = knowledge_of(model).topics, []
    for text in planted[0][:20]:
        (diagnosis,) = model.diagnose(text, top=1, explain=True).diagnoses
        best = max(diagnosis.evidence, key=lambda span: span.weight)
        assert 0 <= best.topic < len(topics)
        shortened = [text.replace(word, "") for word in (best.text.split()[0], text.split()[0])]
        falls.append(
            diagnosis.probability - model.probabilities(shortened)[:, model.diseases.index(diagnosis.label)]
        )
    top, other = np.mean(falls, axis=0)
    assert top > max(2 * other, 0)


def test_a_name_in_few_notes_is_not_shown_and_in_one_is_not_exported(planted):
    model = taught([*planted[0][:300], *["smithson aqa"] * 3], [*planted[1][:300], *["rare"] * 3], steps=5)
    assert "smithson" not in str(knowledge_of(model))
    small = taught(["smithson wheeze", "wheeze", "rash", "rash"], ["asthma"] * 2 + ["zoster"] * 2, steps=5)
    assert "smithson" not in str(knowledge_of(small))
    assert b"smithson" in snapshot_of(small).state().tensors["learner.vocabulary.words"].tobytes()
    assert not any(
        b"smithson" in tensor.tobytes() for tensor in snapshot_of(small.export()).state().tensors.values()
    )


def test_diagnosing_needs_no_pytorch(model, tmp_path):
    model.save(path := tmp_path / "model.nosos")
    diagnosing = f"nosos.load({str(path)!r}).diagnose('aqa', explain=True)"
    script = f"import sys, nosos; {diagnosing}; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
