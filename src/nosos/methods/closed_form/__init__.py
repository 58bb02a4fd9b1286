"""The default learner: least squares from sums that can be added and subtracted."""
