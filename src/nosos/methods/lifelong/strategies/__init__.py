"""E²MC and its baselines: one file for each way of not forgetting."""
