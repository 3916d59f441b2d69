"""Lines in, translations out, and their formats."""
