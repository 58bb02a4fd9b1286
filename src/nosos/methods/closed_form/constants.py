"""The solver's constants that have changed between releases."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """A model carries those in which it differs, so that its sums are solved as they always were."""

    ridge_diseases: int = 1024  # only so many of the commonest get a ridge regression, which bounds its cost
    ridge_cells: int = 6_000_000  # past so many cells of the sums, the rarest features are left out
    # For the log of the sharpness, from `traits`. benchmarks/sharpness.py fits them on held-out notes.
    sharpness: tuple[float, ...] = (-2.577, 0.289, 2.425)
