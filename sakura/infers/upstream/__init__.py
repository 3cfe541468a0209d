"""Stream from a server that is already running, over its /v1/completions."""
