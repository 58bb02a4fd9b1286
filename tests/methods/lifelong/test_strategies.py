"""Each strategy's defining property."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from nosos.methods.lifelong.discriminant import ClassSums, discriminant
from nosos.methods.lifelong.memory import herded
from nosos.methods.lifelong.strategies.agem import project_out
from nosos.methods.lifelong.strategies.e2mc import E2MC, consolidation_loss
from nosos.methods.lifelong.strategies.gem import project
from nosos.methods.lifelong.strategies.mbpa import MbPASettings, adapted

ALIGNMENTS = {"context.alignment", "entities.alignment"}


def accuracy(model, stage):
    return np.mean(np.array(model.diseases)[model.probabilities(stage[0]).argmax(1)] == stage[1])


def weights_of(network):
    return {name: weights.numpy(force=True).copy() for name, weights in network.named_weights().items()}


def moved(before, after):
    return {name for name in before if not np.array_equal(before[name], after[name])}


def test_fine_tuning_forgets_and_joint_training_does_not(taught, stages):
    finetune, joint = taught("finetune", *stages, refresh_vectors=False), taught("joint", *stages)
    assert accuracy(finetune, stages[0]) < 0.5 < 0.9 < accuracy(joint, stages[0])
    assert (finetune.learner.notes_kept, joint.learner.notes_kept) == (0, 48)


def test_replay_keeps_a_few_notes_a_stage_and_never_aligns(taught, stages):
    model = taught("replay", *stages, memory=8)
    assert model.learner.memory.stages == [0] * 8 + [1] * 8 and accuracy(model, stages[0]) > 0.8
    assert torch.equal(model.learner.network.context.alignment, torch.eye(24))


def test_herding_keeps_each_kind_of_note_in_proportion():
    kinds = np.repeat([0, 1, 2], [60, 30, 10])
    vectors = np.eye(3)[kinds] + np.random.default_rng(0).normal(0, 0.01, (100, 3))
    chosen = herded(vectors, 10)
    assert len(set(chosen)) == 10 and np.bincount(kinds[chosen]).tolist() == [6, 3, 1]


def test_retention_takes_back_that_share_of_the_encoders_move(taught, stages):
    def move(retention):
        model = taught("replay", stages[0], retention=retention, min_steps=5)
        before = weights_of(model.learner.network)["context.ahead.weight_hh_l0"]
        model.learn(*stages[1])
        return weights_of(model.learner.network)["context.ahead.weight_hh_l0"] - before

    whole = move(0)
    assert whole.any()
    np.testing.assert_allclose(move(0.75), whole / 4, atol=1e-6)


def test_e2mc_step_1_spares_the_alignments_and_step_2_moves_them_alone(taught, stages, monkeypatch):
    model, step_2, snapshots, losses = taught("e2mc", stages[0], min_steps=4), E2MC.after_training, [], []

    def watched(self, data):
        def look():
            snapshots.append(weights_of(self.network))
            losses.append(consolidation_loss(self.encoder.embeddings(data.examples), self._previous).item())

        look()
        step_2(self, data)
        look()

    monkeypatch.setattr(E2MC, "after_training", watched)
    first = weights_of(model.learner.network)
    model.learn(*stages[1])
    assert moved(first, snapshots[0]) == set(first) - ALIGNMENTS
    assert moved(*snapshots) == ALIGNMENTS and losses[1] < losses[0]


def test_e2mcs_means_follow_the_notes_that_it_no_longer_has(taught, stages):
    def true_means(learner):
        texts, labels = stages[0]
        embeddings = learner.encoder.embeddings(learner.encoder.examples(learner.encoder.read(texts)))
        return ClassSums.of(
            embeddings, torch.tensor(list(map(learner.diseases.index, labels))), 2
        ).means.numpy()

    model = taught("e2mc", stages[0], memory=4, fit_temperature=False)
    before = true_means(model.learner)
    model.learn(*stages[1])
    after, kept = true_means(model.learner), model.learner.kept_sums
    assert kept["counts"].tolist() == [12] * 4
    assert np.linalg.norm(kept["sums"][:2] / 12 - after) < np.linalg.norm(before - after) / 2
    model.learn(["wheeze at night"], ["asthma"])
    assert model.learner.kept_sums["counts"].tolist() == [13, 12, 12, 12]


def test_the_discriminant_is_scikit_learns(monkeypatch):
    monkeypatch.setattr("nosos.methods.lifelong.discriminant.SHRINKAGE", 0)
    labels, random = np.arange(90) % 3, np.random.default_rng(0)
    points = random.normal(size=(90, 4)) @ random.normal(size=(4, 4)) + np.eye(4)[labels]
    peer = LinearDiscriminantAnalysis("lsqr").fit(points, labels)
    weights, bias = discriminant(torch.tensor(peer.means_), torch.tensor(peer.covariance_))
    probabilities = (torch.tensor(points) @ weights.T + bias).softmax(1)
    np.testing.assert_allclose(probabilities, peer.predict_proba(points), atol=1e-3)


def test_refitting_brings_back_what_training_alone_forgets(taught, stages):
    plain, refitted = (taught("agem", *stages, memory=8, retention=0, refit=share) for share in (0, 1))
    assert accuracy(plain, stages[0]) + 0.2 < accuracy(refitted, stages[0])


@pytest.mark.parametrize("method", ["e2mc", "replay"])
def test_refitting_survives_equal_notes_and_diseases_that_the_memory_lacks(taught, method):
    stages = (["rash"], ["zoster"]), (["rash"] * 3, ["a", "b", "c"]), (["aura"], ["migraine"])
    probabilities = taught(method, *stages, memory=1, min_steps=3).probabilities(["rash"])
    assert probabilities.shape == (1, 5) and probabilities.max() < 0.9


def test_ewc_holds_the_weights_that_mattered(taught, stages):
    def weighted_shift(strength):
        model = taught("ewc", stages[0], strength=strength, min_steps=10)
        before, fisher = weights_of(model.learner.network), model.learner.fisher
        model.learn(*stages[1])
        after = weights_of(model.learner.network)
        assert all((model.learner.fisher[name][: len(rows)] >= rows).all() for name, rows in fisher.items())
        return sum(
            (rows * (after[name][: len(rows)] - before[name]) ** 2).sum() for name, rows in fisher.items()
        )

    assert weighted_shift(1e5) < weighted_shift(0) / 20


@given(st.integers(0, 1000), st.sampled_from([0, 0.5]), st.booleans())
def test_gems_constraints_hold_after_projection_even_for_identical_memories(seed, margin, identical):
    gradient, *rows = torch.from_numpy(np.random.default_rng(seed).normal(size=(5, 9)))
    references = torch.stack([rows[0], *rows] if identical else rows)
    assert (references @ project(gradient, references, margin) > -1e-5).all()


def test_gems_projection_is_the_nearest_that_a_general_solver_finds():
    gradient, *rows = np.random.default_rng(1).normal(size=(6, 8))
    references = np.array(rows)
    assert (references @ gradient < 0).any()
    constraint = {"type": "ineq", "fun": lambda step: references @ step}
    nearest = minimize(lambda step: ((step - gradient) ** 2).sum(), gradient, constraints=constraint).x
    np.testing.assert_allclose(
        project(torch.tensor(gradient), torch.tensor(references), 0), nearest, atol=1e-3
    )


@given(st.integers(0, 1000))
def test_agem_is_gem_with_one_constraint(seed):
    gradient, reference = torch.from_numpy(np.random.default_rng(seed).normal(size=(2, 9)))
    torch.testing.assert_close(project_out(gradient, reference), project(gradient, reference[None], 0))
    assert torch.equal(project_out(gradient, 0 * reference), gradient)


def test_mbpa_adapts_a_copy_which_the_pull_keeps_near():
    original, inputs, labels = torch.nn.Linear(3, 3, bias=False), torch.eye(3), torch.tensor([2, 0, 1])
    torch.nn.init.zeros_(original.weight)
    free, held = (adapted(original, inputs, labels, MbPASettings(adaptation_pull=pull)) for pull in (0, 1))
    assert torch.equal(free(inputs).argmax(1), labels) and not original.weight.any()
    assert held.weight.norm() < free.weight.norm()


@pytest.mark.parametrize("adapt_encoder", [False, True])
def test_mbpas_neighbours_bring_back_a_forgotten_disease(taught, stages, adapt_encoder):
    def chance(steps):
        settings = {
            "replay_interval": 100,
            "neighbours": 4,
            "adapt_encoder": adapt_encoder,
            "fit_temperature": False,
        }
        model = taught("mbpa", *stages, adaptation_steps=steps, **settings)
        first, again = model.probabilities(["wheeze inhaler"] * 2)[:, model.diseases.index("asthma")]
        assert first == pytest.approx(again)
        return first

    assert 1 - chance(10) < (1 - chance(0)) / 2
