"""The papers' experiments, on any labelled notes."""
