"""Run a GGUF file on llama-server, as a child process."""
