"""The folded table: from contexts to senses, statuses and explanations."""
