"""The transformers backend: one scheduler in front of a plain runner for any model and a tuned one for Qwen."""
