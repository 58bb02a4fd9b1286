"""Questions about a model or a file: how well it does, for whom, and what is new."""
