"""The solver's constants, chosen by cross-validation on the training notes of the benchmark sets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """For one diagnosis a note. A model carries those in which it differs, and is always solved with them."""

    ridge: float = 0.9
    variance_share: float = 0.75  # of a feature's own variance, beside the sketch's, which holds it too
    lean_to_rare: float = 0.1
    bayes_weight: float = 0.3
    bayes_smoothing: float = 0.002
    # See `importance`.
    rarity_power: float = 0.6
    least_importance: float = 0.04
    entropy_share: float = 0.3
    pair_importance: float = 0.65
    # These bound the cost of solving, and the size of the weights.
    ridge_diseases: int = 1024  # the commonest; the others are scored by the ranker alone
    small_cells: int = 1_500_000  # past so many cells, features of only one note are left out
    most_cells: int = 6_000_000  # and past so many, the next rarest too
    significant_bits: int = 8
    # See `Curve`.
    rare_lift: float = 0.18
    centring: float = (
        0.7  # the share of a note's mean score that is taken off, as naive Bayes shifts them all
    )
    floor: float = 0.18
    # For the log of the sharpness, from `traits`. benchmarks/sharpness.py fits them on held-out notes.
    sharpness: tuple[float, ...] = (-1.84, 0.334, 0, 0.465, 0.428, -0.034, 0.053)
    low_fit: tuple[float, ...] = (-0.15, 0.4, 0.69, 0.5)  # see `expected_fit.low_fit`


# The ranking network was trained on scores from these.
SEVERAL = Constants(
    ridge=0.35,
    variance_share=1.1,
    lean_to_rare=0.15,
    bayes_weight=0,
    rarity_power=1,
    least_importance=0.02,
    entropy_share=0,
    pair_importance=0.55,
    ridge_diseases=512,
)
