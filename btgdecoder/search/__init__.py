"""The chart search and k-best lists. Imports `reordering` and below; names no model."""
