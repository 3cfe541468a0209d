"""Ren'Py."""
