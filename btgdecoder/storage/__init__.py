"""Files: reading, writing, checking, caching and mapping them."""
