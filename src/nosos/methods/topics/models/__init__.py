"""The topic models, their losses and their training."""
