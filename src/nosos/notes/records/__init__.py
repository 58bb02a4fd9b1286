"""Hospital record formats, in which notes and diagnoses lie apart and must be joined."""
