"""Word alignment, phrase extraction and the compiled table. Imports `lm` and `text`."""
