"""The network that reads the source sentence, and the scores that are read off it."""
