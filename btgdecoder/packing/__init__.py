"""A whole system in one small file: the archive, and the compact form of each kind of model."""

DEFAULT_MOST_PAIRS = 5_000_000
