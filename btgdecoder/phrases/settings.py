"""The choices in making a phrase table. Commands read them without importing any kernel."""

SMOOTHINGS = ("none", "good-turing", "kneser-ney")
DEFAULT_MAX_LENGTH = 7
LONGEST_MAX_LENGTH = 20
