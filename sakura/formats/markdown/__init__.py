"""Markdown: `blocks` finds the text of each line, and `spans` the markup inside it."""
