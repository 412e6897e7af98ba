"""Cells of text, and their reading as names, numbers or times. Every refusal names the line."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from roadpulse.arrays import Floats
from roadpulse.errors import RoadpulseError
from roadpulse.labels import DEFAULT_LABELS, IGNORE
from roadpulse.tables.numbers import NO_VALUE, parse_numbers
from roadpulse.tables.times import UNITS_S, from_excel_days, parse_times, unix_unit

LINE = "\nline"  # no heading can be this
EXCEL_YEARS_DAYS = (32_874, 73_051)  # 1990 to 2100


def plain_name(text: str) -> str:
    """Without letter case, spacing, punctuation and a unit in brackets."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"\s*[(\[].*[)\]]$|[\W_]", "", text)


@dataclass(frozen=True)
class Table:
    source: str
    headings: Mapping[str, str]  # of each column, as the file spells it
    cells: pl.DataFrame  # stripped text, null where empty
    decimal: str | None
    ends_open: bool  # no line end follows the last row

    @classmethod
    def join(cls, tables: Sequence["Table"]) -> "Table":
        return replace(tables[-1], cells=pl.concat([table.cells for table in tables]))

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, name: str) -> bool:
        return name in self.cells.columns

    def error(self, row: int | np.integer, cause_and_cure: str) -> RoadpulseError:
        return RoadpulseError(f"{self.source}, line {self.cells[LINE][int(row)]}: {cause_and_cure}.")

    def check_format(self, newest: int) -> None:
        """A table without a `format` column is of format 1."""
        if "format" in self and (version := np.nanmax(self.numbers("format", True), initial=1)) > newest:
            raise RoadpulseError(
                f"{self.source}: format {version:g} is too new for this Roadpulse, which reads {newest}. "
                "Update Roadpulse."
            )

    def text(self, name: str) -> pl.Series:
        """As typed. An empty cell is refused."""
        cells = self.cells[name]
        if cells.has_nulls():
            raise self._unreadable(name, cells.is_null().arg_true()[0], "")
        if (garbled := cells.str.contains(r"[\x00-\x08\x0e-\x1f\ufffd]")).any():
            raise self.error(
                garbled.arg_true()[0], f"the {name} is not plain UTF-8 text. Save the file as CSV UTF-8"
            )
        return cells

    def labels(self, name: str = "label", known: Collection[str] = ()) -> pl.Series:
        """Text in which `Speed Bump` and `speed_bump` are one class, spelt as in `known`, as in the
        default labels, or else as it most often is here."""

        def key(label: str) -> str:
            return re.sub(
                r"(?<=\w)[\s_-]+(?=\w)",
                "_",
                unicodedata.normalize("NFKC", label).casefold().removesuffix("."),
            )

        cells = self.text(name)
        counts = dict(cells.value_counts(name=LINE).rows())
        spellings = sorted(counts, key=lambda label: (counts[label], -len(label), label))
        defaults = [label for labels in DEFAULT_LABELS.values() for label in labels]
        usual = {key(label): label for label in (*spellings, IGNORE, *defaults, *known)}
        last = cells[-1] if self.ends_open and len(cells) else ""
        lone = counts.get(last) == 1 and usual[key(last)] not in (*defaults, *known)
        if lone and (
            whole := next((it for it in usual.values() if it != last and it.startswith(last)), None)
        ):
            raise self.error(-1, f"{last!r} looks like {whole!r} cut short. Complete it, or end the line")
        usual = {name: unicodedata.normalize("NFC", label) for name, label in usual.items()}
        changes = {label: usual[key(label)] for label in spellings if usual[key(label)] != label}
        return cells.replace(changes) if changes else cells

    def numbers(self, name: str, allow_empty: bool = False) -> Floats:
        """With `allow_empty`, empty cells and words such as N/A give NaN."""
        cells = self.cells[name]
        parsed = parse_numbers(cells, self.decimal)
        values: Floats = parsed.to_numpy(writable=True)
        bad = ~np.isfinite(values)
        if allow_empty:
            values[bad] = np.nan
            if parsed.null_count() == cells.null_count():
                return values
            bad = (parsed.is_null() & ~cells.str.contains(NO_VALUE)).fill_null(False).to_numpy()
        if bad.any():
            raise self._unreadable(name, int(bad.argmax()), "a number. Write it like 1234.5")
        return values

    def holds_numbers(self, name: str) -> bool:
        """Judged by the first filled cells."""
        cells = self.cells[name].drop_nulls().head(50)
        cells = cells.filter(~cells.str.contains(NO_VALUE))
        return 2 * parse_numbers(cells, self.decimal).count() >= len(cells)

    def times_s(self, name: str, day_numbers: bool = True) -> Floats:
        """Unix seconds, from those, from ms, µs or ns, from a spreadsheet's `day_numbers`, or from dates,
        which are UTC unless they say otherwise. Other small numbers are taken as they are."""
        if self.holds_numbers(name):
            values = self.numbers(name)
            if not len(values):
                return values
            like_days = EXCEL_YEARS_DAYS[0] < values.min() and values.max() < EXCEL_YEARS_DAYS[1]
            if day_numbers and like_days and (values % 1).any():
                return from_excel_days(values)
            return values / round(1 / UNITS_S[unix_unit(float(np.median(values))) or "s"])

        def ask(cell: str) -> bool:
            row = (self.cells[name] == cell).arg_true()[0]
            raise self.error(
                row, f"{cell!r} may have the day or the month first. Write dates like 2024-02-01"
            )

        seconds, clock = parse_times(self.cells[name], ask)
        if len(bad := np.flatnonzero(np.isnan(seconds) | (clock == "time of day"))):
            raise self._unreadable(name, bad[0], "a date and time. Give Unix seconds or 2024-02-01 13:45:00")
        return seconds

    def _unreadable(self, name: str, row: int | np.integer, wanted: str) -> RoadpulseError:
        cell = self.cells[name][int(row)]
        if cell is None:
            return self.error(row, f"the {name} is missing. Fill it in, or delete the line")
        return self.error(row, f"the {name} {cell[:40]!r} is not {wanted}")
