"""The plain path: transformers' own model code, on any device."""
