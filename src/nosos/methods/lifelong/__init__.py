"""E²MC (Wang et al. 2021) and its baselines: one network, one loop, and a file for each strategy."""
