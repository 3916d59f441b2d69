"""From a table's text to its compiled form."""
