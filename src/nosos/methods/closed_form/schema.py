"""The names under which the default learner's tensors are saved. Changing one needs a new file format.

Each part's names are in the order of its class's fields, which may be renamed freely.
"""

SUMS = ("note_count", "notes", "features", "together", "values", "fields", "gram", "encoded", "encoded_gram")
WEIGHTS = (
    "features",
    "bounds",
    "places",
    "written",
    "columns",
    "entries",
    "loadings",
    "buckets",
    "mixing",
    "absence",
    "encoder",
    "own_scores",
)
CURVE = ("shape", "lifts")
PHRASES = ("bounds", "idf", "columns", "entries")
TITLES = (
    "features",
    "weights",
    "frequency",
    "index_bounds",
    "index",
    "owners",
    "bounds",
    "contents",
    "totals",
)
PRIORS = ("learned", "kinds", "unlearned", "families", "family_notes", "ridge")
FIELDS = ("layout", "shares", "gains", "log_ratios", "sexes")
LOW_FIT = "low"

FORMAT_1_SUMS = ("notes", "keys", "totals", "gram", "waves", "wave_gram")
FORMAT_1_WEIGHTS = tuple("waves" if name == "encoder" else name for name in WEIGHTS)
FORMAT_1_SHARPNESS = "sharpness"
FORMAT_1_DISEASE_BITS = 13
