"""Marks for the tests that need what Windows, or Wine in its place, does not have."""

import ctypes
import sys

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")

needs_links = pytest.mark.skipif(WINDOWS, reason="symbolic links need a privilege on Windows")
needs_stop_signal = pytest.mark.skipif(WINE, reason="Wine cannot send Ctrl-Break, which asks a process to stop")
