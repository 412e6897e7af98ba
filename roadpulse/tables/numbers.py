"""Numbers as different countries and spreadsheets spell them."""

import re
from collections.abc import Iterable

import polars as pl

NO_VALUE = r"(?i)^(n/?a|#n/a|nan|null|nil|none|undefined|unknown|-+|\?)$"
GROUPED = r"^[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?$"


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that these cells use beyond doubt. None if they leave open what 1,234 means."""
    cells = [cell for cell in cells if re.fullmatch(r"[-+−]?[\d.,\s']+([eE][-+]?\d+)?", cell)]
    votes = {".": 0, ",": 0}
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if marks.count(mark := marks[-1] if marks else "") > 1:
            votes["," if mark == "." else "."] += bool(re.search(r"[.,]\d{3}[.,]\d{3}$", cell))
        elif mark and not re.fullmatch(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}", cell):
            votes[mark] += 1
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    return "," if separator == ";" and any("," in cell for cell in cells) else None


def parse_numbers(cells: pl.Series, decimal: str | None) -> pl.Series:
    """Null where a cell is no number."""
    if decimal != ",":
        values = cells.cast(pl.Float64, strict=False)
    elif cells.str.contains(".", literal=True).any():
        values = pl.Series([None] * len(cells), dtype=pl.Float64)
    else:
        values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    odd = (values.is_null() & cells.is_not_null()).arg_true()
    return values.scatter(odd, _parse_odd(cells.gather(odd), decimal)) if len(odd) else values


def _parse_odd(cells: pl.Series, decimal: str | None) -> pl.Series:
    text = pl.first().str.normalize("NFKC").str.replace_all("[−–]", "-").str.replace(r"^'", "")
    text = text.str.replace_all(r"(\d)[ '’](\d{3})", "$1$2").str.replace_all(r"(\d)[ '’](\d{3})", "$1$2")
    text = text.str.replace(r"^\((.*)\)$", "-$1").str.replace(r"^([\d.,]+)-$", "-$1")
    frame = cells.to_frame().select(text)
    text, value = pl.first(), pl.first().str.replace(",", ".", literal=True)
    for mark, other in (".,", ",."):
        grouped = text.str.contains(GROUPED.format(mark=mark, other=other))
        sure = text.str.count_matches("[.,]") > 1
        plain = text.str.replace_all(mark, "", literal=True).str.replace(",", ".", literal=True)
        value = pl.when(grouped & (sure | (decimal == other))).then(plain).otherwise(value)
        if decimal is None and mark == ",":
            value = pl.when(grouped & ~sure).then(None).otherwise(value)
    percent = pl.when(text.str.ends_with("%")).then(100).otherwise(1)
    return frame.select(value.str.strip_chars_end("% ").cast(pl.Float64, strict=False) / percent).to_series()
