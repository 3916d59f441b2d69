"""Tokenising, corpora, and restoring real text."""
