"""Training every network: one loop, one optimiser, and the encoder with its heads.

A network is a `loop.Learner`. The encoder's learns whichever of `heads/` it is given.
"""
