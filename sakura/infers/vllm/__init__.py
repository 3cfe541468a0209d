"""vLLM, in this process. `check` imports no engine; `backend` does."""
