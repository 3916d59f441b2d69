"""Readers of the formats in which people keep translations."""
