"""Left-to-right search over stacks of hypotheses that cover as many source words."""
