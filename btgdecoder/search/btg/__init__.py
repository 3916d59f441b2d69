"""CKY search over blocks that merge straight or inverted."""
