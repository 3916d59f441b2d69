"""Word alignment, and the phrase table from extraction to look-up."""
