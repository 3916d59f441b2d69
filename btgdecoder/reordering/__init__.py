"""The models that score a merge's order, and their trainers. Imports `phrases` and below."""

SIZES = "small", "base", "large"  # Of the encoder.
