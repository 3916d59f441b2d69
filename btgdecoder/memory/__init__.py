"""Translation memories: exact matches, and the phrases and n-grams that they teach the search."""
