"""Use a model of an Ollama that is already running."""
