"""Batching, glossary matching, checks and repair. This layer knows nothing of HTTP or files."""
