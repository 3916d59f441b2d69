"""Options, the two searches, and k-best lists."""
