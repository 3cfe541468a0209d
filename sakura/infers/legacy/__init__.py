"""The Baichuan-era models, whose own code runs only on transformers 4.33."""
