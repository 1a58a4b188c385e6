"""Notes and tables in, rows out."""
