"""Extracting, counting and scoring phrase pairs."""
