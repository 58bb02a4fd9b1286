"""Topic models: ENTM, its baselines, and the knowledge that can be read from them."""
