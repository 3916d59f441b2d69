"""Reading lines, tokenising, and turning words into ids. Imports no other subpackage."""
