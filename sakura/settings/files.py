"""Settings of file translation."""

from sakura.settings.base import Options


class FileOptions(Options):
    """Files"""
