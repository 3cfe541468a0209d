"""Measure how fast a model translates: the work, the ways to ask for it, and the timing."""
