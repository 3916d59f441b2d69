"""The default neural model: a network that reads the whole source sentence once, and its trainer.

The search imports `part`, which imports `network`, `heads`, `lstm`, `products` and `spelling`. The
other modules are for training; start from `training`.
"""
