"""Text in a CSV that a person may open in a spreadsheet."""

import re


def as_text(cell: str) -> str:
    """A spreadsheet would run text that looks like a formula. A plain number, such as the class -1, is none."""
    return re.sub(r"^(?![-+]\d+(\.\d+)?\Z)(?=\s*[=+@-]|[\t\r])", "'", cell)
