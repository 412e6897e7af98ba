"""Finds the header in a text file or workbook, and gives the rows below it."""

import csv
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from itertools import islice, zip_longest

import polars as pl

from roadpulse.errors import RoadpulseError
from roadpulse.tables.numbers import decimal_mark
from roadpulse.tables.sources import WORKBOOK_LIMIT_BYTES, Source
from roadpulse.tables.table import LINE, Table

Rows = list[list[str]]

SEPARATORS = "\t;,| "
HEAD_CHARACTERS = 1 << 16
HEAD_ROWS = 300
HEADER_WITHIN_ROWS = 100
ZIP_MAGIC, OLD_EXCEL_MAGIC = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
COMMA_IN_TIME = re.compile(r",(?=\d{1,9}Z)(?<=:\d\d,)")  # 09:10:11,000Z, which nobody quoted
UNIT = re.compile(
    r"[\[(].*[\])]|[mµμun]?s(ec(ond)?s?)?|g|[kcm]?m|ft|in|deg(rees)?|°|\S{1,4}/\S{1,5}|mph|kmh|knots", re.I
)
NOT_A_ROW = r"(?i)^(#+\s|#$|//|```|[-=_*]{3,}[-=_*+|\s]*$|(grand )?(total|sum):?$)"


class Sheet(ABC):
    """Without a header, the columns are headed 1, 2, 3 and so on."""

    separator = ""
    ends_open = False  # no line end follows the last row; known once it is read
    dropped_torn_line = False

    def __init__(self, source: Source, name: str, head: Rows) -> None:
        self.source, self.name, self.head = source, name, head
        self.header = [str(number + 1) for number in range(max(map(len, head), default=0))]
        self.above: list[str] = []  # the row over the header, which may name groups of columns
        self._heading: list[str] = []
        self._skip = 0

    def start_at(self, header_row: int) -> None:
        self.header = self._heading = self.head[header_row]
        self.above = self.head[header_row - 1] if header_row else []
        self._skip = header_row + 1
        units = self.body[0][: len(self.header)] if self.body else []
        names_units = any(map(UNIT.fullmatch, units)) or set(units) - {""} == {"-"}
        if names_units and not any(re.match(r"[-+]?\d", unit) for unit in units):
            pairs = zip_longest(self.header, (unit.strip("()[]-") for unit in units))
            self.header = [f"{name} ({unit})" if unit else name for name, unit in pairs]
            self._skip += 1

    @property
    def body(self) -> Rows:
        """The first rows below the header."""
        return self.head[self._skip :]

    def pieces(self, columns: Mapping[str, int], drop_torn_line: bool = False) -> Iterator[Table]:
        """At least one table of these columns, without empty rows, remarks and repeats of the header."""
        width, line, wanted = len(self.header), self._skip + 1, sorted(set(columns.values()))
        decimal = decimal_mark([row[i] for row in self.body for i in wanted if i < len(row)], self.separator)
        headings = {name: self.header[i] for name, i in columns.items()}
        no_row = pl.all_horizontal(pl.col(str(i)).is_null() for i in wanted)
        no_row |= pl.col("0").str.contains(NOT_A_ROW).fill_null(False)
        if self._heading:
            no_row |= pl.all_horizontal(pl.col(str(i)).eq_missing(self._heading[i]) for i in wanted)
        for frame in self._frames(sorted({0, width, *wanted}), drop_torn_line):
            stripped = frame.lazy().select(pl.all().str.strip_chars())
            cells = stripped.select(pl.when(pl.all() != "").then(pl.all())).with_row_index(LINE, line)
            line += len(frame)
            frame = cells.filter(~no_row).collect(engine="in-memory")
            named = frame.select(LINE, *(pl.col(str(i)).alias(name) for name, i in columns.items()))
            table = Table(str(self.source), headings, named, decimal, self.ends_open)
            if self._heading and (overlong := frame[str(width)].is_not_null()).any():
                raise table.error(
                    overlong.arg_true()[0],
                    f"it has more cells than the header's {width}. "
                    f"Quote cells that hold {self.separator!r}, or save with another separator",
                )
            yield table

    @abstractmethod
    def _frames(self, columns: list[int], drop_torn_line: bool) -> Iterator[pl.DataFrame]:
        """Text under the columns' numbers. The one after the header's last holds what overflows."""


class TextSheet(Sheet):
    def __init__(self, source: Source, separator: str) -> None:
        self.separator = separator
        lines = self._mend(next(source.text_pieces(HEAD_CHARACTERS), "")).split("\n")
        rows = (
            next(csv.reader([line[:HEAD_CHARACTERS]], delimiter=separator, skipinitialspace=True), [])
            for line in islice(lines, HEAD_ROWS)
        )
        super().__init__(source, source.name, [[cell.strip() for cell in row] for row in rows])

    def _mend(self, text: str) -> str:
        if self.separator == "," and "Z" in text:
            text = COMMA_IN_TIME.sub(".", text)
        if self.separator == " ":
            return re.sub(r"(?m)^ +| +(?= )", "", text)
        return text.replace(f'{self.separator} "', f'{self.separator}"') if '"' in text else text

    def _frames(self, columns: list[int], drop_torn_line: bool) -> Iterator[pl.DataFrame]:
        names, skip = self.separator.join(map(str, range(len(self.header) + 1))) + "\n", self._skip
        for piece in self.source.text_pieces():
            text, skip = self._mend("".join(piece.split("\n", skip)[skip:])), 0
            self.ends_open = not piece.endswith("\n")
            if self.ends_open and drop_torn_line and self._is_torn(text.rsplit("\n", 2)[-2:]):
                text, self.dropped_torn_line = text[: text.rindex("\n") + 1], True
            try:
                yield pl.read_csv(
                    (names + text).encode(),
                    separator=self.separator,
                    columns=columns,
                    infer_schema=False,
                    truncate_ragged_lines=True,
                )
            except pl.exceptions.PolarsError as error:
                raise RoadpulseError(
                    f"{self.source}: a quotation mark is unmatched or stands inside a cell. "
                    "Remove it, or save the file again as CSV."
                ) from error

    def _is_torn(self, last_lines: list[str]) -> bool:
        """The last line has fewer cells than the one before, or its last cell has fewer parts."""
        before, last = last_lines[0].split(self.separator), last_lines[-1].split(self.separator)
        parts = [len(re.findall(r'\d+|"', cells[-1])) for cells in (before, last)]
        return len(last) < len(before) or (last[-1] != "" and parts[1] < parts[0])


class WorkbookSheet(Sheet):
    def __init__(self, source: Source, name: str, frame: pl.DataFrame) -> None:
        self._frame = frame.rename(dict(zip(frame.columns, map(str, range(frame.width)), strict=True)))
        head = [[(cell or "").strip() for cell in row] for row in frame.head(HEAD_ROWS).rows()]
        super().__init__(source, name, head)

    def _frames(self, columns: list[int], drop_torn_line: bool) -> Iterator[pl.DataFrame]:
        overflow = pl.lit(None, pl.String).alias(str(len(self.header)))
        yield self._frame[self._skip :].with_columns(overflow).select(map(str, columns))


def all_sheets(source: Source) -> Iterator[Sheet]:
    """Each sheet of a workbook, or a text file as each likely separator would split it."""
    if not (start := source.start()).startswith((ZIP_MAGIC, OLD_EXCEL_MAGIC)):
        yield from (TextSheet(source, separator) for separator in SEPARATORS)
        return
    import fastexcel

    if source.member or source.name.lower().endswith(".gz"):
        raise RoadpulseError(f"{source}: an archive inside an archive is not read. Unpack the outer one.")
    if start.startswith(ZIP_MAGIC):
        Source.members(source.path, WORKBOOK_LIMIT_BYTES)
    try:
        book = fastexcel.read_excel(source.path.read_bytes())
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            yield WorkbookSheet(source, name, sheet.to_polars())
    except fastexcel.FastExcelError as error:
        raise RoadpulseError(
            f"{source}: not a workbook that can be read. Save it as .xlsx or .csv."
        ) from error


def find_sheets(source: Source, is_header: Callable[[Rows], bool]) -> Iterator[Sheet]:
    """Those with a header. `is_header` is shown the first rows, from each candidate down."""
    for sheet in all_sheets(source):
        candidates = (row for row, cells in enumerate(sheet.head[:HEADER_WITHIN_ROWS]) if len(cells) > 1)
        if (row := next((row for row in candidates if is_header(sheet.head[row:])), None)) is not None:
            sheet.start_at(row)
            yield sheet
            if sheet.separator:
                return
