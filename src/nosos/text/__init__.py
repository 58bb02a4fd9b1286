"""Characters, tokens and hashed features."""
