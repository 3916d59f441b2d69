"""The stages of `btg train`, and resuming them."""

# For each search: the systems that can be trained, and those that are unless others are named.
MODELS_OF = {
    "btg": ("flat", "maxent", "neural", "paper"),
    "stack": ("flat", "lexicalized", "neural", "paper"),
}
DEFAULT_MODELS = {"btg": ("maxent", "neural"), "stack": ("lexicalized", "neural")}
MODELS = (*MODELS_OF["btg"], "lexicalized")
DEFAULT_SMOOTHING = "kneser-ney"
