"""Reading notes from tables, folders and hospital record formats."""

from nosos.notes.batch import Records
from nosos.notes.formats import open_notes, read_notes
from nosos.notes.source import Source

__all__ = ["Records", "Source", "open_notes", "read_notes"]
