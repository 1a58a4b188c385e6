"""Terms, senses and cues, and how they are found in text."""
