"""Keeps users' words from running as formulas when a CSV is opened in a spreadsheet."""

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip("'").startswith(FORMULA_STARTS) else cell


def from_text(cell: str) -> str:
    """Undoes `as_text`."""
    return cell.removeprefix("'") if cell.lstrip("'").startswith(FORMULA_STARTS) else cell
