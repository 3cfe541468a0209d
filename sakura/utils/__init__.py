"""Small leaves that import nothing of ours but the types and the errors."""
