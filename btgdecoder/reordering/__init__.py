"""The models that score a merge's order, and their trainers. Imports `phrases` and below."""

SIZES = "small", "base", "large"  # Of the encoder.
RIGHT_TO_LEFT = "right_to_left"  # A model, its architecture, and its kind of feature.
CHOOSING_WORDS = "word_choice", "joint"  # The scores that choose words, rather than their order.
