"""MERT. It knows features only by name and width. Imports `evaluation` and below."""
