"""Numbers as different countries and spreadsheets spell them."""

import re
from collections.abc import Iterable

import polars as pl

NO_VALUE = r"(?i)^(n/?a|#n/a|nan|null|nil|none|undefined|unknown|-+|\?)$"
GROUPED = r"^[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?$"
SAMPLE_CELLS = 300


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Those that these cells use beyond doubt. 1,234 and 1.234 show none."""
    found = set()
    for cell in cells:
        if match := re.fullmatch(r"[-+−]?([\d.,\s']*)([.,])(\d+)([eE][-+]?\d+)?", cell):
            whole, mark, part, exponent = match.groups()
            if mark not in whole and (exponent or len(part) != 3 or not re.fullmatch(r"[1-9]\d{0,2}", whole)):
                found.add(mark)
    return found


def decimal_mark(cells: list[str], separator: str) -> str | None:
    """Of a whole table, for the columns that show none of their own."""
    marks = decimal_marks(cells)
    if len(marks) == 1 and (marks == {","} or separator != ";"):
        return marks.pop()
    return "," if separator == ";" and any(re.fullmatch(r"-?\d+,\d+", cell) for cell in cells) else None


def parse_numbers(cells: pl.Series, decimal: str | None) -> pl.Series:
    """Null where a cell is no number, or may be either of two that are a thousandfold apart."""
    values = cells.cast(pl.Float64, strict=False)
    if decimal != "," and values.null_count() == cells.null_count():
        return values
    if marks := decimal_marks(cells.drop_nulls().head(SAMPLE_CELLS)):
        decimal = marks.pop() if len(marks) == 1 else None
    if decimal == ",":
        swapped = cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        values = swapped.cast(pl.Float64, strict=False)
    odd = (values.is_null() & cells.is_not_null()).arg_true()
    return values.scatter(odd, _parse_odd(cells.gather(odd), decimal)) if len(odd) else values


def _parse_odd(cells: pl.Series, decimal: str | None) -> pl.Series:
    cells = cells.str.normalize("NFKC").str.replace_all("[−–]", "-").str.replace("^'", "")
    for _ in range(2):  # matches cannot overlap
        cells = cells.str.replace_all(r"(\d)[ '’](\d{3})", "$1$2")
    cells = cells.str.replace(r"^\((.*)\)$", "-$1").str.replace(r"^([\d.,]+)-$", "-$1")
    text = pl.first()
    value = text.str.replace(",", ".", literal=True)
    for mark, other in ((".", ","), (",", ".")):
        grouped = text.str.contains(GROUPED.format(mark=mark, other=other))
        sure = grouped & (text.str.count_matches("[.,]") > 1)
        ungrouped = text.str.replace_all(mark, "", literal=True).str.replace(",", ".", literal=True)
        value = (
            pl.when(grouped & sure.any())
            .then(ungrouped)
            .when(~grouped | (mark == (decimal or ".")))
            .then(value)
        )
    percent = pl.when(text.str.ends_with("%")).then(100).otherwise(1)
    number = value.str.strip_chars_end("% ").cast(pl.Float64, strict=False) / percent
    return cells.to_frame().select(number).to_series()
