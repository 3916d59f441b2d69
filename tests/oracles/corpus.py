"""Reading alignment points with a regular expression."""

import re


def links_of(line):
    """Sorted and distinct; None if the line is malformed."""
    if not re.fullmatch(r"\s*(?:\d{1,9}-\d{1,9}(?:\s+|$))*", line, re.ASCII):
        return None
    return sorted({tuple(map(int, point.split("-"))) for point in line.split()})
