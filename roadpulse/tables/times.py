"""Dates and times of day, in the many ways that apps and spreadsheets spell them."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from roadpulse.arrays import Floats

DAY_S = 86_400.0
EXCEL_EPOCH_DAYS = 25_569  # the day number of 1 January 1970
UNIX_YEARS_S = (6e8, 4.2e9)  # 1989 to 2103
UNITS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
DATE = r"(?<a>\d{1,4}|[a-z]{3,9})[-/. ]+(?<b>\d{1,2}|[a-z]{3,9})[-/., ]+(?<c>\d{4}|\d{1,2})"
CLOCK = r"(?<h>\d{1,2})[-:.h](?<m>\d{1,2})(?:[-:.m](?<s>\d{1,2})(?:(?<mark>[.,:_ ])(?<part>\d+))?)?"
ZONE = r"(?<zone>z|utc|gmt)?\s*(?:(?<sign>[-+])(?<zh>\d{1,2}):?(?<zm>\d\d)?)?"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
MOMENT = rf"^(?:{WEEKDAY})?(?:{DATE}(?:[t_, ]+|$))??(?:{CLOCK}\s*(?<half>[ap]m)?\s*{ZONE})?$"
STOPWATCH = r"^(\d\d?:\d\d[.,]\d+)$"  # minutes and seconds, as Excel shows fine times
FRACTION = re.compile(r"(?<=:\d\d:\d\d[.,:])\d{1,9}(?!\d)")
COMPACT = r"^(\d{4})(\d\d)(\d\d)[t_ -](\d\d):?(\d\d):?(\d\d)"

Clock = Literal["utc", "local", "time of day", "elapsed"]


class Times(NamedTuple):
    """`local` times are counted as if they were UTC; a `time of day` counts from the first midnight."""

    seconds: Floats  # NaN where a cell is no time
    clock: Clock


def unix_unit(value: float) -> str | None:
    """The unit in which this number is a date of our age. No two units overlap."""
    return next(
        (name for name, unit in UNITS_S.items() if UNIX_YEARS_S[0] < value * unit < UNIX_YEARS_S[1]), None
    )


def from_excel_days(days: Floats) -> Floats:
    return np.round((days - EXCEL_EPOCH_DAYS) * DAY_S, 4)


def past_midnight(seconds: Floats, turn_s: float = DAY_S) -> Floats:
    """Times of day that go on counting where the clock starts again."""
    known, counted = np.isfinite(seconds), seconds.copy()
    steps_s = np.diff(seconds[known], prepend=seconds[known][:1])
    counted[known] -= turn_s * np.cumsum(np.round(steps_s / turn_s) * (np.abs(steps_s) > 0.8 * turn_s))
    return counted


def parse_times(cells: pl.Series, day_first: Callable[[str], bool]) -> Times:
    """`day_first` is asked, with a cell, only where the dates themselves leave the order open."""
    if len(cells) and cells.str.len_bytes().n_unique() == 1 and (found := FRACTION.search(cells[0] or "")):
        # Parsing is slow, and rows that differ only in the fraction of a second can share one.
        start, end = found.span()
        fractions = cells.str.slice(start, end - start).cast(pl.UInt32, strict=False)
        if not fractions.has_nulls():
            runs = (cells.str.head(start) + cells.str.slice(end)).rle_id().to_numpy()
            firsts = np.flatnonzero(np.diff(runs, prepend=-1))
            seconds, clock = _parse_each(cells.gather(firsts), day_first)
            fractions_s = fractions.to_numpy() / 10 ** (end - start)
            return Times(np.round(seconds - fractions_s[firsts])[runs] + fractions_s, clock)
    return _parse_each(cells, day_first)


def _parse_each(cells: pl.Series, day_first: Callable[[str], bool]) -> Times:
    text = (
        cells.str.to_lowercase()
        .str.replace(COMPACT, "$1-$2-$3 $4:$5:$6")
        .str.replace_all("[\u00a0\u202f]", " ")
    )
    if is_stopwatch := text.drop_nulls().head(1).str.contains(STOPWATCH).any():
        text = "0:" + text
    parts = text.str.extract_groups(MOMENT).struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False)

    digits = pl.col("part").str.len_bytes()
    # After a colon, 5, 35 and 135 count milliseconds; after a point they are decimals.
    counts_ms = (pl.col("mark") == ":") & (digits.max() == 3)
    fraction = number("part") / pl.when(counts_ms).then(1000.0).otherwise(10.0 ** digits.cast(pl.Float64))
    hour = (
        pl.when(pl.col("half").is_null())
        .then(number("h"))
        .otherwise(number("h") % 12 + 12 * (pl.col("half") == "pm"))
    )
    zone_sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    zone_s = zone_sign * (number("zh") * 3600 + number("zm").fill_null(0) * 60)
    whole_s = hour * 3600 + number("m") * 60 + number("s").fill_null(0) - zone_s.fill_null(0)
    dated = parts["a"].count() > parts["h"].count() / 2
    valid = (number("m") < 60) & (number("s").fill_null(0) <= 60)
    if dated:
        whole_s = pl.when(pl.col("h").is_null()).then(0.0).when(valid & (hour <= 24)).then(whole_s)
    else:
        whole_s = pl.when(valid & pl.col("a").is_null()).then(whole_s)
    whole, fractions = parts.select(whole=whole_s, fraction=fraction.fill_null(0)).to_numpy().T
    if is_stopwatch:
        return Times(past_midnight(whole + fractions, 3600), "elapsed")
    if not dated:
        return Times(past_midnight(whole + fractions), "time of day")
    zoned = parts["zone"].count() or parts["sign"].count()
    return Times(_days(parts, cells, day_first) * DAY_S + whole + fractions, "utc" if zoned else "local")


def _days(parts: pl.DataFrame, cells: pl.Series, day_first: Callable[[str], bool]) -> Floats:
    def dates(year: str, month: str, day: str) -> Floats:
        months = pl.col(month).str.slice(0, 3).replace(MONTHS, [str(n) for n in range(1, 13)])
        years = pl.col(year).str.replace(r"^(\d\d)$", "20$1")
        date = pl.concat_str(years, months, pl.col(day), separator="-").str.to_date("%Y-%m-%d", strict=False)
        return parts.select(date.cast(pl.Int32).cast(pl.Float64)).to_series().to_numpy()

    first = parts["a"].is_not_null().arg_true()[0]
    if parts["a"][first].isdigit() and len(parts["a"][first]) == 4:
        return dates("a", "b", "c")
    by_day, by_month = dates("c", "b", "a"), dates("c", "a", "b")
    if (lead := np.isfinite(by_day).sum() - np.isfinite(by_month).sum()) or np.array_equal(
        by_day, by_month, equal_nan=True
    ):
        return by_day if lead >= 0 else by_month
    spreads = [np.nanmax(days) - np.nanmin(days) for days in (by_day, by_month)]
    if min(spreads) == 1 < max(spreads):  # one midnight, not a leap of a month
        return by_day if spreads[0] == 1 else by_month
    return by_day if "." in cells[first][:3] or day_first(cells[first]) else by_month
