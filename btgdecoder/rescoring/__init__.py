"""What runs after the search: scores of whole translations, and the choice among them."""
