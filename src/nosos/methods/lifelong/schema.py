"""The names under which a lifelong learner's tensors are saved. Changing one needs a new file format.

Each tuple is in the order of the attributes that it names, which may be renamed freely.
"""

_LSTM = ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
_CHANNEL = ("embeddings", "alignment", *(f"{lstm}.{name}" for lstm in ("ahead", "behind") for name in _LSTM))

TOKEN_EMBEDDINGS, ENTITY_EMBEDDINGS = "context.embeddings", "entities.embeddings"
CLASSIFIER, BIAS = "classifier.weights", "classifier.bias"
# `Network.parameters()`. EWC saves their Fisher information under the same names.
NETWORK = (
    *(f"{channel}.{name}" for channel in ("context", "entities") for name in _CHANNEL),
    CLASSIFIER,
    BIAS,
)
CLASS_SUMS = ("sums", "counts")
VOCABULARY = ("digests", "notes")
MEMORY = ("text", "lengths", "labels", "stages", "held_out")
