"""Only the words of a cue are replaced, so times, styles and tags stay byte for byte."""
