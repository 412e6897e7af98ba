"""Finds the header in a text file or workbook, and gives the rows below it."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

import polars as pl

from roadpulse.errors import RoadpulseError
from roadpulse.tables.numbers import decimal_mark
from roadpulse.tables.sources import WORKBOOK_LIMIT_BYTES, Source
from roadpulse.tables.table import LINE, Table

Rows = list[list[str]]

SEPARATORS = "\t;,| "
HEAD_BYTES = 1 << 16
HEAD_ROWS = 300
HEADER_WITHIN_ROWS = 100
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
COMMA_IN_TIME = re.compile(r",(?=\d{1,9}Z)(?<=:\d\d,)")  # 09:10:11,000Z, which nobody quoted
UNIT = re.compile(r"[\[(].*[\])]|[mµμun]?s(ec(ond)?s?)?|g|deg(rees)?|°|\S{1,4}/\S{1,5}|mph|kmh|knots", re.I)
NOT_A_ROW = r"^\s*(#+\s|//|[-=_*]{3,}[-=_*+|\s]*$)"


@dataclass
class Sheet:
    source: Source
    head: Rows  # the first rows, stripped
    header_row: int  # -1 where there is none
    separator: str
    frames: Callable[[int, int, list[int]], Iterable[pl.DataFrame]]  # rows to skip, width, columns

    @cached_property
    def _has_units_row(self) -> bool:
        cells = [cell for row in self.head[self.header_row + 1 :][:1] for cell in row if cell]
        return any(map(UNIT.fullmatch, cells)) and not any(re.match(r"[-+]?\d", cell) for cell in cells)

    @cached_property
    def header(self) -> list[str]:
        """With the units, where a second row gives them."""
        names = self.head[self.header_row]
        units = (
            self.head[self.header_row + 1] + [""] * len(names) if self._has_units_row else [""] * len(names)
        )
        return [
            f"{name} ({unit.strip('()[]')})" if unit else name
            for name, unit in zip(names, units, strict=False)
        ]

    @property
    def body(self) -> Rows:
        """The first rows below the header."""
        return self.head[self.header_row + 1 + self._has_units_row :]

    def pieces(self, columns: Mapping[str, int]) -> Iterator[Table]:
        """At least one table of these columns, without empty rows, remarks and repeats of the header."""
        skip, heading = len(self.head) - len(self.body), self.head[self.header_row]
        width, line = len(heading), skip + 1
        cells = (row[i] for row in self.body for i in columns.values() if i < len(row))
        decimal = decimal_mark(cells, self.separator)
        wanted = [pl.col(str(i)) for i in sorted(set(columns.values()))]
        remark = pl.col("0").str.contains(NOT_A_ROW) | pl.col("0").str.contains(
            r"(?i)^(grand )?(total|sum):?$"
        )
        if self.header_row >= 0:
            remark |= pl.all_horizontal(pl.col(str(i)) == heading[i] for i in columns.values())
        empty = pl.all_horizontal(cell.is_null() for cell in wanted)
        for frame in self.frames(skip, width, sorted({0, width, *columns.values()})):
            frame = frame.select(pl.all().str.strip_chars().replace("", None)).with_row_index(LINE, line)
            line += len(frame)
            frame = frame.filter(~(empty | remark.fill_null(False)))
            named = frame.select(LINE, *(pl.col(str(i)).alias(name) for name, i in columns.items()))
            table = Table(str(self.source), named, decimal)
            if (overlong := frame[str(width)].is_not_null()).any():
                raise table.error(
                    overlong.arg_true()[0],
                    f"it has more cells than the header's {width}. "
                    f"Quote cells that hold {self.separator!r}, or save with another separator",
                )
            yield table


def find_sheet(source: Source, is_header: Callable[[Rows], bool]) -> Sheet | None:
    """`is_header` is shown the rows from each candidate down, split at each likely separator."""
    return next(find_sheets(source, is_header), None)


def find_sheets(source: Source, is_header: Callable[[Rows], bool]) -> Iterator[Sheet]:
    """One for a text file, one for each sheet of a workbook, leaving out those with no such header."""
    is_workbook = source.start().startswith(WORKBOOK_MAGIC)
    for sheet in _workbook_sheets(source) if is_workbook else (text_sheet(source, s) for s in SEPARATORS):
        for row, cells in enumerate(sheet.head[:HEADER_WITHIN_ROWS]):
            if len(cells) > 1 and is_header(sheet.head[row:]):
                sheet.header_row = row
                yield sheet
                if not is_workbook:
                    return
                break


def text_sheet(source: Source, separator: str) -> Sheet:
    text = _mend(next(source.text_pieces(HEAD_BYTES), ""), separator)
    lines = islice(text.split("\n"), HEAD_ROWS)
    rows = (
        next(csv.reader([line[:HEAD_BYTES]], delimiter=separator, skipinitialspace=True), [])
        for line in lines
    )
    head = [[cell.strip() for cell in row] for row in rows]
    return Sheet(source, head, -1, separator, partial(_text_frames, source, separator))


def _mend(text: str, separator: str) -> str:
    if separator == "," and "Z" in text:
        text = COMMA_IN_TIME.sub(".", text)
    if separator == " ":
        return re.sub(r"(?m)^ +| +(?= )", "", text)
    return text.replace(f'{separator} "', f'{separator}"') if '"' in text else text


def _text_frames(
    source: Source, separator: str, skip: int, width: int, columns: list[int]
) -> Iterator[pl.DataFrame]:
    names = separator.join(map(str, range(width + 1))) + "\n"
    for text in source.text_pieces():
        body = "".join(text.split("\n", skip)[skip:])
        skip = 0
        try:
            yield pl.read_csv(
                (names + _mend(body, separator)).encode(),
                separator=separator,
                columns=columns,
                infer_schema=False,
                truncate_ragged_lines=True,
            )
        except pl.exceptions.PolarsError as error:
            raise RoadpulseError(
                f"{source}: a quotation mark is unmatched or stands inside a cell. Remove it, or save again as CSV."
            ) from error


def _workbook_sheets(source: Source) -> Iterator[Sheet]:
    import fastexcel

    if source.member:
        raise RoadpulseError(f"{source}: an archive inside an archive is not read. Unpack the outer one.")
    if source.start().startswith(b"PK"):
        Source.members(source.path, WORKBOOK_LIMIT_BYTES)
    try:
        with source.open() as stream:
            book = fastexcel.read_excel(stream.read())
        for name in book.sheet_names:
            frame = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            frame.columns = [str(i) for i in range(frame.width)]
            head = [[(cell or "").strip() for cell in row] for row in frame.head(HEAD_ROWS).rows()]
            yield Sheet(source, head, -1, "", partial(_workbook_frames, frame))
    except fastexcel.FastExcelError as error:
        raise RoadpulseError(
            f"{source}: not a workbook that can be read. Save it as .xlsx or .csv."
        ) from error


def _workbook_frames(
    frame: pl.DataFrame, skip: int, width: int, columns: list[int]
) -> Iterator[pl.DataFrame]:
    yield frame[skip:].with_columns(pl.lit(None, pl.String).alias(str(width))).select(map(str, columns))
