"""The aligner, and joining its two directions."""
