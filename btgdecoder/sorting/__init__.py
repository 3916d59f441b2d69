"""Sorting and adding up more rows than memory holds."""
