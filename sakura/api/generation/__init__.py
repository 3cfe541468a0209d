"""What the protocols share: their request types, and the way from a request to the engine's reply."""
