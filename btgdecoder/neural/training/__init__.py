"""Layers with their gradients, losses, the optimiser and the training loop."""
