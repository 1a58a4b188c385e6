"""The spaCy adapter. Every pipeline on the machine imports `factory`, so this stays empty."""
