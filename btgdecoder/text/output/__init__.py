"""Translated words to readable text."""
