import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nosos
from nosos.entities.reader import Reader
from nosos.methods.closed_form import ridge
from nosos.methods.closed_form.constants import Constants
from nosos.methods.closed_form.learner import ClosedForm, ClosedFormSettings, read_features
from nosos.methods.closed_form.probabilities import MOST_LIFTED, rarity
from nosos.methods.closed_form.sketch import BUCKETS, bucket_of, sign_of, square_of
from nosos.methods.closed_form.solve import solve
from nosos.methods.closed_form.sparse_sums import SparseSums
from nosos.methods.closed_form.sums import Sums
from nosos.methods.closed_form.table import Table, blocks_of
from nosos.model import snapshot_of
from nosos.notes.batch import Records
from nosos.runtime import compiled
from nosos.text.features import GRID

READER = Reader()
WORDS = [
    "no",
    "fever",
    "cough",
    "rash",
    "mother had",
    "咳嗽",
    "无",
    "发热",
    "3",
    ",",
    "\n",
    "wheezing",
    "pain.",
]
NOTES = st.lists(
    st.tuples(
        st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join), st.sampled_from("abcde")
    ),
    min_size=1,
    max_size=12,
)


def sums_of(notes):
    texts, diseases = zip(*notes, strict=True)
    return Sums.of(
        read_features(texts, READER).vectors, [(name,) for name in diseases], {}, np.empty((len(texts), 0))
    )


def assert_same(first, second):
    assert first.diseases == second.diseases
    for name, own in vars(first).items():
        other = getattr(second, name)
        assert np.array_equal(*((own.data, other.data) if isinstance(own, SparseSums) else (own, other))), (
            name
        )


def scores_of(weights, vectors):
    return weights.scores(vectors, weights.index.rows(vectors.features))[0]


def taught(*stages, **choices):
    model = nosos.Model(**choices)
    for stage in stages:
        model.learn(*zip(*stage, strict=True))
    return model


@given(NOTES, NOTES)
def test_sums_add_in_any_order_and_subtract_to_the_bit(first, second):
    together = sums_of(first + second)
    assert_same(sums_of(first).plus(sums_of(second)), together)
    assert_same(sums_of(second).plus(sums_of(first)), together)
    assert_same(together.plus(sums_of(second), -1), sums_of(first))


@pytest.mark.parametrize("seed", range(3))
def test_ten_stages_their_reverse_and_one_batch_answer_alike(english, chinese, seed):
    rng = np.random.default_rng(seed)
    notes = [*zip(english.texts + chinese.texts, english.labels + chinese.labels, strict=True)]
    notes = [notes[row] for row in rng.permutation(len(notes))]
    test, train = [text for text, _ in notes[:60]], notes[60:]
    if seed % 2:
        train.sort(key=lambda note: note[1])
    cuts = [0, *np.sort(rng.choice(np.arange(1, len(train)), 9, replace=False)), len(train)]
    stages = [train[cuts[n] : cuts[n + 1]] for n in range(10)]
    # Novelty is measured on each stage's notes before they are learned, so it alone follows the stages.
    at_once, forward, backward = (
        [result.diagnoses for result in taught(*order).diagnose(test, top=24)]
        for order in ([train], stages, stages[::-1])
    )
    assert forward == at_once and backward == at_once


def test_the_sums_are_those_of_the_vectors(english):
    vectors = read_features(english.texts[:50], READER).vectors
    sums = sums_of(zip(english.texts[:50], english.labels[:50], strict=True))
    rows, values = np.repeat(np.arange(50), np.diff(vectors.bounds)), vectors.values.astype(float)
    np.testing.assert_allclose(np.bincount(rows, values**2), GRID**2, rtol=1e-3)
    sketches = np.zeros((50, BUCKETS))
    np.add.at(sketches, (rows, bucket_of(vectors.features)), sign_of(vectors.features) * values)
    assert np.array_equal(square_of(sums.gram, BUCKETS), np.tril(sketches.T @ sketches))
    cells = sums.features.cells()
    for feature, column, count, total in list(zip(cells.rows, cells.columns, *cells[1:], strict=True))[::41]:
        of_disease = np.array(english.labels)[rows] == sums.diseases[column - 1] if column else True
        own = values[of_disease & (vectors.features == feature)]
        assert (count, total) == (len(own), own.sum() if column else own @ own)


def test_woodbury_solves_the_covariance_that_it_stands_for(english):
    sums = sums_of(zip(english.texts[:60:4], english.labels[:60:4], strict=True))
    table = Table.joined(list(blocks_of(sums)))
    rng, size = np.random.default_rng(0), len(table.features)
    diagonal, shares = rng.uniform(1, 2, size), ridge.bucket_shares(table.features, rng.random(size))
    scatter = ridge.residual_scatter(
        sums.gram, table.sketched_means(sign_of(table.features)) * np.sqrt(table.notes), GRID
    )
    precision = ridge.bucket_precision(table.features, shares, diagonal)
    spread, means = np.zeros((size, BUCKETS)), np.zeros((size, 3))
    spread[np.arange(size), bucket_of(table.features)], means[table.rows, table.columns] = shares, table.means
    between = scatter + scatter.T - np.diag(scatter.diagonal())
    taken = ridge.woodbury(scatter, table.sketched_means(shares / diagonal), precision, precision)
    expected = np.linalg.solve(np.diag(diagonal) + spread @ between @ spread.T, means)
    np.testing.assert_allclose((means - spread @ taken) / diagonal[:, None], expected, atol=1e-6)


def test_written_out_rows_score_as_the_parts_do(english, monkeypatch):
    sums = sums_of(zip(english.texts, english.labels, strict=True))
    vectors, written = (
        read_features(english.texts[:20], READER).vectors,
        solve(sums, Constants(significant_bits=24), None, READER).weights,
    )
    monkeypatch.setattr(ridge, "WRITTEN_CELLS", 0)
    in_parts = solve(sums, Constants(significant_bits=24), None, READER).weights
    assert len(written.written) > 100 and len(in_parts.written) == 0
    np.testing.assert_allclose(scores_of(written, vectors), scores_of(in_parts, vectors), atol=1e-6)


def test_interpreted_and_compiled_loops_agree_to_the_bit(english, chinese, monkeypatch):
    notes = [
        *zip(english.texts[::40] + chinese.texts[::40], "abc" * 4, strict=True),
        ("ﬁbrosis 😀 ＣＴ", "a"),
    ]
    results = []
    for seconds in (0, np.inf):
        monkeypatch.setattr(compiled, "INTERPRETED_SECONDS", seconds)
        monkeypatch.setattr(compiled, "INTERPRETED_ITEMS", np.inf)
        monkeypatch.setattr(compiled, "_seconds_interpreted", 0)
        results.append((sums_of(notes), taught(notes).probabilities(english.texts[1:3])))
    assert_same(results[0][0], results[1][0])
    assert np.array_equal(results[0][1], results[1][1])


def test_contributions_add_up_to_the_score(english):
    learner = ClosedForm(ClosedFormSettings(), READER).learn([Records.of(english.texts, english.labels)])
    note = "No fever. Wheeze, wheeze and cough for 3 days; mother had gout."
    scores = scores_of(learner._solution.weights, read_features([note], READER).vectors)[0]
    totals = [sum(clue.weight for clue in clues) for clues in learner.explain(Records([note]), range(12))]
    np.testing.assert_allclose(totals, scores, atol=1e-9)


FINDINGS = [
    *[(f"{n} chest pain and sweating", "infarct") for n in ("has", "reports", "sudden", "severe")],
    *[(f"{n} asthma and wheeze", "asthma") for n in ("has", "reports", "known", "severe")],
    *[(f"{n} itchy rash", "eczema") for n in ("has", "reports", "dry", "severe")],
    *[(f"{n}胸痛、大汗", "心梗") for n in ("有", "突发", "持续", "诉")],
    *[(f"{n}哮喘、喘息", "哮喘") for n in ("有", "突发", "持续", "诉")],
    *[(f"{n}皮疹瘙痒", "湿疹") for n in ("有", "突发", "持续", "诉")],
]


@pytest.mark.parametrize(
    ("stated", "not_stated", "disease"),
    [
        ("Has chest pain. Rash.", "Denies chest pain. Rash.", "infarct"),
        ("Has fever, chest pain and sweating. Rash.", "No fever, chest pain or sweating. Rash.", "infarct"),
        ("Chest pain: yes\nRash: yes", "Chest pain: no\nRash: yes", "infarct"),
        ("Patient has asthma. Rash.", "Mother had asthma. Rash.", "asthma"),
        ("Rash. Today wheeze developed.", "Rash. Return if wheeze develops.", "asthma"),
        ("有发热、胸痛、大汗。皮疹。", "无发热、胸痛、大汗。皮疹。", "心梗"),
        ("患者有哮喘。皮疹。", "父亲有哮喘。皮疹。", "哮喘"),
    ],
)
def test_an_absent_finding_is_no_evidence(stated, not_stated, disease, findings_model):
    column = findings_model.diseases.index(disease)
    with_it, without_it = findings_model.probabilities([stated, not_stated])[:, column]
    assert with_it > 2 * without_it
    assert findings_model.diagnose(not_stated).diagnoses[0].label in ("eczema", "湿疹")


@pytest.fixture(scope="module")
def findings_model():
    return taught(FINDINGS)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("ＣＴ示肺部阴影", "CT示肺部阴影"),
        ("頭暈兩週，伴噁心", "头晕两周,伴恶心"),
        ("cafe\u0301 ﬁbrosis", "CAFÉ fibrosis"),
    ],
)
def test_spellings_that_mean_the_same_have_the_same_features(written, plain):
    assert_same(sums_of([(written, "a")]), sums_of([(plain, "a")]))


def test_line_breaks_and_chinese_characters_part_words():
    tokens = read_features(["history\nasthma", "患者咳嗽三天伴发热"], READER).tokens
    assert np.diff(tokens.bounds).tolist() == [3, 9]


def test_an_export_has_no_feature_of_only_one_note(findings_model):
    small = findings_model.export()
    assert findings_model.diagnose("dry").diagnoses and not small.diagnose("dry").diagnoses
    assert not [name for name in snapshot_of(small).state().tensors if "sums" in name or "ledger" in name]


def test_the_encoder_channel_counts_and_stays_exact(english, tiny_encoder, tmp_path):
    notes, choices = [*zip(english.texts, english.labels, strict=True)][::6], {"encoder": tiny_encoder}
    whole, part = taught(notes, **choices), taught(notes[:25], **choices)
    merged = nosos.merge([part, taught(notes[25:], **choices)])
    assert_same(merged.learner._sums, whole.learner._sums)
    merged.forget(*zip(*notes[25:], strict=True))
    assert_same(merged.learner._sums, part.learner._sums)
    whole.save(tmp_path / "model.nosos")
    texts = english.texts[1:4]
    assert np.array_equal(
        nosos.load(tmp_path / "model.nosos").probabilities(texts), whole.probabilities(texts)
    )
    assert not np.allclose(whole.probabilities(texts), taught(notes).probabilities(texts), atol=0.01)


def test_with_several_diagnoses_it_is_the_ridge_regression_of_the_residual_scatter():
    rng = np.random.default_rng(0)
    inputs, wanted = rng.random((60, 5)), rng.random((60, 3)) < 0.5
    inputs, wanted = inputs[wanted.any(axis=1)], wanted[wanted.any(axis=1)]
    diagnoses = [tuple(np.array([*"abc"])[row]) for row in wanted]
    sums = ClosedForm(ClosedFormSettings(), READER).learn([Records(["x"] * len(wanted), diagnoses)])._sums
    targets, means = ridge.Targets(sums, np.arange(3), 0), inputs.T @ wanted / wanted.sum(axis=0)
    scatter, explained = inputs.T @ inputs + np.eye(5), targets.explained(means)
    solved = np.linalg.solve(scatter - explained @ explained.T, means)
    expected = np.linalg.solve(scatter, inputs.T @ wanted)
    np.testing.assert_allclose(solved @ targets.mixing(means.T @ solved), expected, atol=1e-9)
    rows, columns = np.indices(means.shape).reshape(2, -1)
    table = Table(targets.notes, *[np.arange(5)] * 3, rows, columns, None, (inputs.T @ wanted).ravel())
    np.testing.assert_allclose(targets.explained_squares(table), (explained**2).sum(axis=1))


def test_a_large_model_leaves_out_its_rarest_features(english):
    sums = sums_of(zip(english.texts, english.labels, strict=True))
    whole = Table.joined(list(blocks_of(sums)))
    small, tiny = (
        solve(sums, Constants(small_cells=10, most_cells=most), None, READER) for most in (10**6, 900)
    )
    assert np.array_equal(small.weights.features, whole.features[whole.frequency > 1])
    kept = np.isin(whole.features, tiny.weights.features)
    assert 300 < kept.sum() + kept[whole.rows].sum() <= 900
    assert whole.frequency[kept].min() > whole.frequency[~kept].max()


def test_only_a_few_rare_diseases_beside_common_ones_are_lifted():
    assert rarity(np.array([200.0, 300, 5])).round(1).tolist() == [0, 0, 0.8]
    assert not rarity(np.full(9, 5.0)).any()
    assert rarity(np.array([5000.0, *[3] * 100])).sum() == pytest.approx(MOST_LIFTED)
