"""The layers above the encoder: a bidirectional LSTM, a score for each tag, and the CRF."""

import torch
from torch import Tensor, nn

from nosos.entities.tagger.crf import CRF
from nosos.entities.tagger.tags import Tags


class Head(nn.Module):
    marks: Tensor

    def __init__(self, width: int, hidden: int, tags: Tags) -> None:
        super().__init__()
        self.register_buffer("marks", torch.as_tensor(tags.marks()).float(), persistent=False)
        self.dropout = nn.Dropout(0.2)
        # Two LSTMs on padded rows take PyTorch's fast CPU path, which one on packed rows does not.
        self.rightward = nn.LSTM(width, hidden, batch_first=True)
        self.leftward = nn.LSTM(width, hidden, batch_first=True)
        self.scores = nn.Linear(2 * hidden + width, len(self.marks))
        self.crf = CRF(tags.follows())

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        """Emissions. A tag scores the sum of its two marks, so entity types share their parts."""
        words = self.dropout(words)
        rightward = self.rightward(words)[0]
        leftward = _reversed(self.leftward(_reversed(words, mask))[0], mask)
        # The encoder's own state goes round the LSTM too, so the encoder learns from the first step.
        features = torch.cat([rightward, leftward, words], 2)
        return torch.matmul(self.scores(features), self.marks)


def _reversed(rows: Tensor, mask: Tensor) -> Tensor:
    """Each row back to front, with its padding still at the end."""
    places = mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1], device=mask.device)
    return rows.take_along_dim(places.clamp(min=0)[..., None], 1)
