"""EPUB 2 and 3: `package` lists a book's files, `runs` finds their text, and `layout` makes them read as Chinese."""
