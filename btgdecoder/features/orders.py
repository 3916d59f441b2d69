"""The two ways to merge neighbouring blocks, and the longest jump between two phrases."""

STRAIGHT, INVERTED = 0, 1
LONGEST_JUMP = 60  # So that a stack hypothesis' coverage fits in one integer.
