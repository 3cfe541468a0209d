"""File jobs, edits, named glossaries and translation memory, kept in SQLite."""
