"""One loop and its optimisers, which know features only by name and width.

Imports `evaluation` and below.
"""
