"""What the encoder learns to predict: one `head.Head` to a file."""
