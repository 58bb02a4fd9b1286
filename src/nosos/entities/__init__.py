"""Entities in a note, and what the note asserts about each."""
