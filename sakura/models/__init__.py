"""What a model is, known before any engine is imported: its identity, its prompt format and whether it can start."""
