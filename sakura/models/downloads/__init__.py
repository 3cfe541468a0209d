"""Downloads of models, engines and data."""
