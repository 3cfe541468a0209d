"""Small leaves that import nothing of ours but the errors."""
