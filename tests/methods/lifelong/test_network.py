import numpy as np
import pytest
import torch
from torch import nn

from nosos.entities.reader import Reader
from nosos.methods.lifelong.examples import Examples
from nosos.methods.lifelong.held_out import hold_out
from nosos.methods.lifelong.memory import Memory, round_robin
from nosos.methods.lifelong.network import Channel, aggregate, attend
from nosos.methods.lifelong.passages import MAX_PASSAGES_PER_NOTE, read_passages, subsampled
from nosos.methods.lifelong.settings import POOLINGS, LoopSettings
from nosos.methods.tempering import best_temperature
from nosos.runtime.networks import seeded

LENGTHS = torch.tensor([5, 1, 3])
MASK = torch.arange(8)[:, None] < LENGTHS


@pytest.mark.parametrize("pooling", POOLINGS)
@torch.no_grad()
def test_a_padded_batch_gives_what_pytorchs_bilstm_gives_each_note_alone(pooling):
    with seeded(0):
        channel, vectors = Channel(LoopSettings(hidden=4), 2, 3).eval(), torch.randn(8, 3, 3)
        plain = nn.LSTM(3, 4, bidirectional=True)
    backward = {f"{name}_reverse": weights for name, weights in channel.backward_lstm.state_dict().items()}
    plain.load_state_dict(channel.forward_lstm.state_dict() | backward)
    pooled = aggregate(channel(vectors, MASK), MASK, pooling)
    for note, length in enumerate(LENGTHS):
        states, (last, _) = plain(vectors[:length, note])
        expected = {"max": states.amax(0), "mean": states.mean(0), "concatenation": last.flatten()}
        torch.testing.assert_close(pooled[note], expected[pooling])


def test_attention_is_a_softmax_of_cosines_over_the_real_entities():
    with seeded(0):
        states, context = torch.randn(4, 2, 6), torch.randn(2, 6)
    attention = attend(states, context, torch.arange(4)[:, None] < torch.tensor([3, 0]))
    torch.testing.assert_close(
        attention[:3, 0], torch.cosine_similarity(states[:3, 0], context[:1]).softmax(0)
    )
    assert attention[3, 0] == 0 and not attention[:, 1].any()


def test_chinese_is_read_by_character_and_a_negated_entity_is_its_own_symbol():
    chinese, english = read_passages(["咳嗽，無發熱", "No Chest Pain"], Reader(), 512)
    assert chinese.context.names == list("咳嗽,无发热") and chinese.entities.names == ["咳嗽", "¬发热"]
    assert english.context.names == ["no", "chest", "pain"] and english.entities.names[-1] == "¬chest pain"


def test_a_long_note_is_read_whole_and_subsampled_only_for_training():
    passages = read_passages(["seen " * 999 + "cough", ""], Reader(), 10)
    assert sum(len(passage.context.names) for passage in passages) == 1000
    assert [passage.entities.names for passage in passages[-3:]] == [[], ["cough"], []]
    assert [passage.note for passage in subsampled(passages)] == [0] * MAX_PASSAGES_PER_NOTE + [1]


def test_an_epoch_shows_every_example_in_full_batches():
    rows = [np.ones(length, int) for length in range(1, 24)]
    examples = Examples(rows, rows, np.arange(23), np.zeros(23, int), torch.device("cpu"))
    batches = examples.shuffled(np.arange(3, 23), 8, np.random.default_rng(0))
    epoch = np.array([next(batches) for _ in range(3)])
    assert epoch.shape == (3, 8) and set(epoch.ravel()) == set(range(3, 23))


def test_the_memory_is_filled_evenly_and_saved_exactly():
    labels = np.repeat([0, 1, 2], [100, 2, 30])
    order, rounds = round_robin(labels, np.random.default_rng(0))
    assert np.bincount(labels[order[:20]]).tolist() == [9, 2, 9]
    assert np.bincount(labels[order[hold_out(rounds)]]).tolist() == [12, 0, 3]
    memory = Memory(["头痛\0😀", "\ud800", "rash"], [1, 0, 2], [0, 0, 1], [False, True, False])
    assert Memory.restore(memory.state()) == memory


def test_the_temperature_undoes_overconfidence():
    random = np.random.default_rng(0)
    honest = random.normal(0, 2, (2000, 5))
    labels = (honest + random.gumbel(size=honest.shape)).argmax(1)
    assert best_temperature(3 * honest, labels, np.bincount(labels)) == pytest.approx(3, rel=0.1)


def test_seeding_leaves_the_callers_generator_alone():
    before = torch.get_rng_state()
    with seeded(3):
        torch.rand(5)
    assert torch.equal(torch.get_rng_state(), before)
