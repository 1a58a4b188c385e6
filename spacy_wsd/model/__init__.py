"""Arrays in, weights out. Nothing here knows of spaCy or of files."""
