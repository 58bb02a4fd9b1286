"""Reading notes from tables, folders and hospital record formats."""

from nosos.notes.formats import open_notes, read_notes
from nosos.notes.source import Notes, Source

__all__ = ["Notes", "Source", "open_notes", "read_notes"]
