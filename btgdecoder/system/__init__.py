"""A config's models, loaded, with its weights."""
