"""The two ways to merge blocks that are neighbours in the source."""

STRAIGHT, INVERTED = 0, 1
