"""A line to the sentences that the search translates."""
