"""Word sense disambiguation for medical text, as a spaCy component."""
