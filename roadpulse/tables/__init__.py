"""Tables as people save them: CSV with any separator, gzipped or not, and workbooks."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadpulse.arrays import Floats
from roadpulse.errors import RoadpulseError
from roadpulse.tables.sheets import Rows, all_sheets, find_sheets
from roadpulse.tables.sources import Source
from roadpulse.tables.table import Table, plain_name

__all__ = ["Matrix", "Table", "read_matrix", "read_numbers", "read_table"]

TOTALS = ("total", "sum", "all")
NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


class Matrix(NamedTuple):
    rows: list[str]
    columns: list[str]
    values: Floats


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), aliases: Mapping[str, str] = {}
) -> Table:
    """The named columns, in any order and letter case. `aliases` maps other headings to those names."""
    exact = {*required, *optional}  # such as 1.5s and 15s, which have one plain name
    meanings = {plain_name(name): name for name in (*required, *optional)}
    others = {plain_name(alias): name for alias, name in aliases.items()}
    nearest: set[str] = set()

    def places(cells: list[str]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for names in (others, meanings):
            here = [cell if cell in exact else names.get(plain_name(cell)) for cell in cells]
            found |= {name: [i for i, it in enumerate(here) if it == name] for name in here if name}
        return found

    def is_header(rows: Rows) -> bool:
        nonlocal nearest
        nearest = max(nearest, places(rows[0]).keys() & required, key=len)
        return len(nearest) == len(required)

    sheet = next(find_sheets(Source.of(path), is_header), None)
    if sheet is None:
        missing = ", ".join(repr(name) for name in required if name not in nearest)
        cure = "Add it, or correct its heading" if nearest else f"Start with the line {','.join(required)}"
        raise RoadpulseError(f"{path}: no column is headed {missing}. {cure}.")
    columns = places(sheet.header)
    for name, indices in columns.items():
        if len(indices) > 1:
            raise RoadpulseError(f"{path}: {len(indices)} columns are headed {name!r}. Keep one.")
    return Table.join(list(sheet.pieces({name: indices[0] for name, indices in columns.items()})))


def read_numbers(path: Path, names: Sequence[str], aliases: Mapping[str, str]) -> Table:
    """As `read_table`, but a file of just so many columns of numbers needs no header."""
    for sheet in all_sheets(Source.of(path)):
        first = next((row for row in sheet.head if any(row) and not row[0].startswith("#")), [])
        if sum(map(bool, first)) == len(names) and all(map(NUMBER.fullmatch, first[: len(names)])):
            return Table.join(list(sheet.pieces({name: place for place, name in enumerate(names)})))
    return read_table(path, names, aliases=aliases)


def read_matrix(path: Path) -> Matrix:
    """Names down the first column and along the header, numbers between them. Totals are left out."""

    def is_header(rows: Rows) -> bool:
        below = {plain_name(next((cell for cell in row if cell), "")) for row in rows[1:]}
        return any(plain_name(cell) in below for cell in rows[0][1:] if cell) and not any(
            cell[:1].isdigit() and plain_name(cell) not in below for cell in rows[0][1:]
        )

    sheet = next(find_sheets(Source.of(path), is_header), None)
    if sheet is None:
        raise RoadpulseError(
            f"{path}: no line names the classes of the rows below it. "
            "Give the true class in the first column and one column for each predicted class."
        )
    first = min(next((i for i, cell in enumerate(row) if cell), len(row)) for row in sheet.body if any(row))
    named = [
        (name, i) for i, name in enumerate(sheet.header) if i > first and name and name.lower() not in TOTALS
    ]
    columns = dict(named)
    if len(columns) < len(named):
        raise RoadpulseError(f"{path}: a class heads two columns. Keep one.")
    table = Table.join(list(sheet.pieces({"true class": first} | columns)))
    rows = table.labels("true class", known=columns).to_list()
    return Matrix(rows, list(columns), np.column_stack([table.numbers(name) for name in columns]))
