"""What a score is, and the hooks by which a model gives one. Start from `layout` and `scorers`."""
