"""From records to pools and word vectors, and from those to a folded model."""
