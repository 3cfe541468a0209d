"""Settings of where models come from, and how much memory they may take."""

from sakura.settings.base import Options


class LibraryOptions(Options):
    """Downloads and memory"""
