"""Feature attribution: what each entity, and each word outside one, adds to a disease's log-odds."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from nosos.methods.lifelong.encoder import INFERENCE_BATCH, NoteEncoder
from nosos.methods.lifelong.examples import Inputs
from nosos.methods.lifelong.network import Network
from nosos.methods.lifelong.vocabulary import PADDING
from nosos.methods.protocol import Clue
from nosos.runtime.arrays import Array
from nosos.text.tokens import tokenize
from nosos.text.words import Segmenter

INTEGRATION_POINTS = (0.25, 0.75)  # of integrated gradients, between a zero embedding and the symbol's


def clues(encoder: NoteEncoder, text: str, columns: Sequence[int]) -> list[list[Clue]]:
    passages = encoder.read([text])
    examples = encoder.examples(passages)
    directions = _directions(encoder.network, encoder.apply(encoder.network, examples).mean(0), columns)
    starts, weights = [], []
    for batch in examples.by_length(INFERENCE_BATCH):
        attributions = _attributions(encoder.network, examples.inputs(batch), directions)
        for place, index in enumerate(batch):
            for symbols, attribution in zip(
                (passages[index].context, passages[index].entities), attributions, strict=True
            ):
                starts.append(symbols.spans[:, 0])
                weights.append(attribution[: len(symbols.names), place] / len(passages))
    order = np.concatenate(starts).argsort()
    running = np.pad(np.concatenate(weights)[order].cumsum(0, np.float64), ((1, 0), (0, 0)))
    spans = _evidence_spans(text, np.concatenate([passage.entities.spans for passage in passages]))
    low, high = np.concatenate(starts)[order].searchsorted(spans.T)
    return [
        [Clue(start, end, weight) for (start, end), weight in zip(spans.tolist(), row, strict=True) if weight]
        for row in (running[high] - running[low]).T.tolist()
    ]


def _directions(network: Network, scores: Tensor, columns: Sequence[int]) -> Tensor:
    """For each disease, the direction of z in which its log-odds rise."""
    asked = torch.arange(len(scores), device=scores.device) == scores.new_tensor(columns)[:, None]
    rivals = scores.masked_fill(asked, -torch.inf).softmax(1).nan_to_num()
    return (asked.float() - rivals) @ network.classifier.weights.detach()


@torch.no_grad()
def _attributions(network: Network, inputs: Inputs, directions: Tensor) -> tuple[Array, Array]:
    """The tokens' and the sub-entities', each by position, passage and disease."""
    of_context, of_entities = directions.chunk(2, 1)
    vectors, mask = network.context.embed(inputs.context), inputs.context != PADDING
    context = network.encode_context(vectors, mask)

    def context_scores(scaled: Tensor) -> Tensor:
        return network.context.align(network.encode_context(scaled, mask)).sum(0) @ of_context.T

    def entity_scores(scaled: Tensor) -> Tensor:
        terms = network.weigh_vectors(scaled, inputs.entities != PADDING, context)
        return network.entities.align(terms.sum((0, 1))) @ of_entities.T

    if network.settings.entity_gradients:
        entities = _integrated_gradients(entity_scores, network.entities.embed(inputs.entities))
    else:  # Eq. 2's terms, though a BiLSTM's state at one entity also holds its neighbours
        entities = network.entities.align(network.weigh_entities(inputs.entities, context)) @ of_entities.T
    return _integrated_gradients(context_scores, vectors).cpu().numpy(), entities.cpu().numpy()


@torch.enable_grad()
def _integrated_gradients(scores: Callable[[Tensor], Tensor], vectors: Tensor) -> Tensor:
    """Each vector's part in each score (Sundararajan et al. 2017)."""
    estimates = []
    for scale in INTEGRATION_POINTS:
        scaled = (scale * vectors).requires_grad_()
        slopes = (torch.autograd.grad(score, scaled, retain_graph=True)[0] for score in scores(scaled))
        estimates.append(torch.stack([(slope * vectors).sum(-1) for slope in slopes], -1))
    return torch.stack(estimates).mean(0)


def _evidence_spans(text: str, entities: Array) -> Array:
    """The entities and the words that touch none, in order."""
    tokens = tokenize([text])
    words = Segmenter(lambda: ()).words([text], tokens)
    spans = [tuple(span) for span in entities.tolist()]
    spans += zip(tokens.starts[words.firsts].tolist(), tokens.ends[words.lasts].tolist(), strict=True)
    taken, kept = np.zeros(len(text), bool), []
    for start, end in spans:
        if not taken[start:end].any():
            taken[start:end] = True
            kept.append((start, end))
    return np.array(sorted(kept), np.int64).reshape(-1, 2)
