"""Moses' reordering tables."""
