"""The routes of stored work, one module for each part of the `Workspace`."""
