"""Feature attribution: what each entity, and each word outside one, adds to a disease's log-odds."""

from collections.abc import Sequence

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

INTEGRATION_POINTS = (0.25, 0.75)  # of integrated gradients, between a zero embedding and the token's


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


@torch.enable_grad()
def _attributions(network: Network, inputs: Inputs, directions: Tensor) -> tuple[Array, Array]:
    """By position, passage and disease: the tokens' integrated gradients, and the sub-entities' a_m h_m."""
    of_context, of_entities = directions.chunk(2, 1)
    vectors, mask = network.context.embed(inputs.context).detach(), inputs.context != PADDING
    terms = network.weigh_entities(inputs.entities, network.encode_context(vectors, mask))
    entities = network.entities.align(terms) @ of_entities.T
    tokens = vectors.new_zeros(*mask.shape, len(directions))
    for scale in INTEGRATION_POINTS:
        scaled = (scale * vectors).requires_grad_()
        scores = network.context.align(network.encode_context(scaled, mask)).sum(0) @ of_context.T
        for disease, score in enumerate(scores):
            (slope,) = torch.autograd.grad(score, scaled, retain_graph=True)
            tokens[..., disease] += (slope * vectors).sum(-1) / len(INTEGRATION_POINTS)
    return tokens.cpu().numpy(), entities.detach().cpu().numpy()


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
