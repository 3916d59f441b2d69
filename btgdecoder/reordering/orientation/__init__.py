"""The neural model of the left-to-right search: an orientation classifier, and jump scores.

The search imports `part`, which imports `network`. The other modules are for training; start from
`training`. The layers themselves are those of `autoencoder` and `neural`.
"""
