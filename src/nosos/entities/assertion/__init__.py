"""Whether each token of a note is present, negated, uncertain, historical, family or hypothetical."""

from nosos.entities.assertion.cues import Cues, Scopes

__all__ = ["Cues", "Scopes"]
