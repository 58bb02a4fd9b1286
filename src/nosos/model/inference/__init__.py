"""The one path from records to answers."""
