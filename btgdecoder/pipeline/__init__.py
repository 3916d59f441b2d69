"""The stages of `btg train`, and resuming them. Imports everything but `cli`."""
