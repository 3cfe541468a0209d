"""Serve the Sakura translation models, and translate files with them."""

__version__ = "0.1.0"
