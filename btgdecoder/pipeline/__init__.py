"""The stages of `btg train`, and resuming them. Imports everything but `cli`."""

MODELS = ("flat", "maxent", "neural", "paper")
DEFAULT_MODELS = ("maxent", "neural")
DEFAULT_SMOOTHING = "kneser-ney"
