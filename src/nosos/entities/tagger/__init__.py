"""BERT-LSTM-CRF: an entity tagger that learns from annotated notes."""

from nosos.runtime.errors import needs_extra

with needs_extra("neural", "The tagger"):
    from nosos.entities.tagger.annotations import Annotated, read_annotations
    from nosos.entities.tagger.scores import Score, span_scores
    from nosos.entities.tagger.tagger import Tagger
    from nosos.entities.tagger.training import Settings, train

__all__ = ["Annotated", "Score", "Settings", "Tagger", "read_annotations", "span_scores", "train"]
