"""From a table's time columns to seconds, and from those to strictly rising times."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from roadpulse.arrays import Bools, Floats, Ints
from roadpulse.errors import RoadpulseError
from roadpulse.tables import Table
from roadpulse.tables.table import EXCEL_YEARS_DAYS
from roadpulse.tables.times import (
    DAY_S,
    UNITS_S,
    Times,
    from_excel_days,
    parse_times,
    past_midnight,
    unix_unit,
)
from trainer.importers.headings import Meaning, sensor_named
from trainer.importers.recording import Recording

POSSIBLE_STEP_S = (1 / 5000, 2.5)  # between inertial samples
LIKELY_STEP_S = (1 / 800, 1 / 3)  # spans less than a thousandfold, so at most one unit fits
LONGEST_FIX_STEP_S = 60.0
COARSEST_CLOCK_S = 1.5
STRAY_S = 3600.0  # a first or last row so far from the rest has a broken time
FAR_ROWS = 10  # a row further out of place than this is more than jitter
DAY_NUMBERS = "spreadsheet days"  # often rounded to a tenth of a second
CLOCKS_BY_WORTH = ("utc", "local", "time of day", "elapsed")


class Order(NamedTuple):
    rows: Ints
    time_s: Floats


def usual_step(times: Floats) -> float:
    steps = np.abs(np.diff(times[np.isfinite(times)]))
    return float(np.median(steps[steps > 0])) if steps.any() else 0.0


def read_clock(table: Table, columns: Mapping[str, Meaning], recording: Recording, inertial: bool) -> Times:
    """The finest of the time columns, dated by another if it has no date itself."""
    found, refusals = {}, []
    for name, meaning in columns.items():
        try:
            found[name] = read_times(table, name, meaning, recording, inertial)
        except RoadpulseError as refusal:
            if "--date-order" in str(refusal):
                raise
            refusals.append(refusal)
    ticks = {name: np.count_nonzero(np.diff(it[np.isfinite(it)])) for name, ((it, _), _) in found.items()}
    if refusals and max(ticks.values(), default=0) < len(table) / 10:
        raise refusals[0]
    fine = [name for name in found if ticks[name] >= 0.98 * max(ticks.values())]
    name = min(
        fine,
        key=lambda it: (
            sensor_named(columns[it].family) == "gyro",
            found[it][1] == DAY_NUMBERS,
            CLOCKS_BY_WORTH.index(found[it][0].clock),
        ),
    )
    (seconds, clock), unit = found[name]
    recording.units.setdefault("time", unit)
    dated = min((times for times, _ in found.values()), key=lambda times: CLOCKS_BY_WORTH.index(times.clock))
    lead_s = (dated.seconds - seconds)[np.isfinite(dated.seconds - seconds)]
    if dated.clock == clock or not len(lead_s):
        return Times(seconds, clock)
    if dated.clock in ("utc", "local") and not np.nanmax(dated.seconds % DAY_S):  # a date and no time
        if clock != "time of day":
            return Times(seconds, clock)
        return Times(np.round(seconds + np.ceil(lead_s[0] / DAY_S) * DAY_S, 6), "local")
    offset_s = float(np.quantile(lead_s, 0.98))  # a coarse clock is behind, never ahead
    if clock == "time of day" and abs(offset_s - (days_s := round(offset_s / DAY_S) * DAY_S)) < 120:
        offset_s = days_s
    return Times(np.round(seconds + round(offset_s, 3), 6), dated.clock)


def read_times(
    table: Table, name: str, meaning: Meaning, recording: Recording, inertial: bool
) -> tuple[Times, str]:
    """With the unit and the reason for it."""
    if table.holds_numbers(name):
        return _counted_times(table.numbers(name, allow_empty=True), name, meaning, recording, inertial)

    def day_first(cell: str) -> bool:
        if recording.options.date_order is None:
            raise recording.error(
                f"{cell!r} in column {name!r} may have the day or the month first. "
                "Give --date-order day-first or month-first"
            )
        return recording.options.date_order == "day-first"

    seconds, clock = parse_times(table.cells[name], day_first)
    unread = np.flatnonzero(np.isnan(seconds) & table.cells[name].is_not_null().to_numpy())
    if len(unread) and meaning.channel == "time":
        cell = table.cells[name][int(unread[0])][:40]
        raise table.error(
            unread[0], f"{cell!r} in column {name!r} is no time. Write it like 2024-02-01 13:45:00.250"
        )
    if clock == "local" and "utc" in meaning.family.split():
        clock = "utc"
    return Times(np.round(seconds, 6), clock), "times of day" if clock == "time of day" else "dates"


def _counted_times(
    values: Floats, name: str, meaning: Meaning, recording: Recording, inertial: bool
) -> tuple[Times, str]:
    known = values[np.isfinite(values) & (values != 0)]
    middle, step = float(np.median(known)) if len(known) else 0.0, usual_step(values)
    given = recording.options.time_unit if meaning.channel == "time" else None
    if not (given or meaning.unit):
        if EXCEL_YEARS_DAYS[0] < middle < EXCEL_YEARS_DAYS[1] and (
            step < 1e-4 or "day" in name.lower() or "dat" in name.lower()
        ):
            return Times(from_excel_days(values), "local"), DAY_NUMBERS
        if 0 < middle < 1 and 0 < step < 2e-5:
            return Times(past_midnight(np.round(values * DAY_S, 4)), "time of day"), "fractions of a day"

    def fits(unit: str | None, steps_s: tuple[float, float]) -> str | None:
        return unit if unit and (not step or steps_s[0] <= step * UNITS_S[unit] <= steps_s[1]) else None

    possible_s = POSSIBLE_STEP_S if inertial else (POSSIBLE_STEP_S[0], LONGEST_FIX_STEP_S)
    fitting = [unit for unit in UNITS_S if fits(unit, possible_s)]
    earlier = recording.units.get("time", "").partition(",")[0]
    reasons = {
        "as given": given,
        "by its heading": fits(meaning.unit, possible_s),
        "by its size as a date": fits(unix_unit(middle), (0, LONGEST_FIX_STEP_S)),
        "as in the other tables": earlier if earlier in fitting else None,
        "by the format": fits("s", possible_s) if recording.has_our_headings else None,
        "by its steps": fitting[0]
        if len(fitting) == 1
        else next((it for it in fitting if fits(it, LIKELY_STEP_S)), None),
    }
    why, unit = next(((why, unit) for why, unit in reasons.items() if unit), ("", None))
    if unit is None:
        raise recording.error(
            f"column {name!r} rises in steps of {step:g}, which leaves its unit open. "
            "Give --time-unit s, ms, us or ns"
        )
    seconds = values if unit == "s" else np.round(values / round(1 / UNITS_S[unit]), 6)
    if len(known) and known.min() >= 0 and DAY_S - 60 < known.max() * UNITS_S[unit] <= DAY_S:
        return Times(past_midnight(seconds), "time of day"), f"{unit}, {why}"
    return Times(seconds, "utc" if unix_unit(middle) == unit else "elapsed"), f"{unit}, {why}"


def put_in_order(time_s: Floats, values: Floats, rows: Ints, table: Table, recording: Recording) -> Order:
    """Those of these rows that stay, and their strictly rising times."""
    time_s, values = time_s[rows], values[rows]
    if (np.diff(time_s) > 0).all() and (len(rows) < 3 or max(np.diff(time_s)[[0, -1]]) < STRAY_S):
        return Order(rows, time_s)
    step_s = usual_step(time_s)
    time_s = _without_lone_wrong_times(time_s, step_s, recording)
    order = np.argsort(time_s, kind="stable")
    order = order[~_copies(time_s[order], values[order], recording)]
    far = np.abs(np.diff(order)) > FAR_ROWS
    # Sorting would shuffle two parts of the drive together, or put the later part long before the earlier.
    leaps = (np.diff(order) < -FAR_ROWS) & (np.diff(time_s[order]) > 2 * FAR_ROWS * step_s)
    if np.count_nonzero(far[1:] & far[:-1]) >= FAR_ROWS or leaps[1:-1].any():
        row = int(np.argmin(np.diff(time_s)))
        raise table.error(
            rows[row + 1],
            f"the clock goes back by {time_s[row] - time_s[row + 1]:.4g} s. Split the file there",
        )
    if (np.diff(order) < 0).any():
        recording.note("Rows were out of order, and were sorted by time.")
    ends_s = np.diff(time_s[order])[[0, -1]] if len(order) > 2 else (0, 0)
    if max(ends_s) >= STRAY_S:
        recording.note("A first or last row with a stray time was left out.")
        order = order[int(ends_s[0] >= STRAY_S) : len(order) - int(ends_s[1] >= STRAY_S)]
    return Order(rows[order], _spread(time_s[order], recording))


def _without_lone_wrong_times(time_s: Floats, step_s: float, recording: Recording) -> Floats:
    """A row whose time is far off, between neighbours that leave room for it, belongs where it stands."""
    before, here, after = time_s[:-2], time_s[1:-1], time_s[2:]
    room = (after - before > 1.5 * step_s) & (after - before < 3 * step_s)
    wrong = room & (np.abs(here - before) > 4 * step_s)
    if wrong.any():
        recording.note(f"Rows with a wrong time were timed by their neighbours: {wrong.sum()}.")
        time_s = time_s.copy()
        time_s[1:-1][wrong] = np.round((before + after)[wrong] / 2, 6)
    return time_s


def _copies(time_s: Floats, values: Floats, recording: Recording) -> Bools:
    repeats = np.diff(time_s, prepend=np.nan) == 0
    copies = np.zeros(len(time_s), dtype=bool)
    if not repeats.any():
        return copies
    copies[1:] = repeats[1:] & (values[1:] == values[:-1]).all(axis=1)
    if np.count_nonzero(repeats & ~copies) > 0.3 * len(time_s):  # a coarse clock: equal rows are chance
        copies[:] = False
    if copies.any():
        recording.note(f"Repeated rows were left out: {copies.sum()}.")
    return copies


def _spread(time_s: Floats, recording: Recording) -> Floats:
    """Rows that share a time are spaced evenly up to the next one, but never across a gap."""
    ticks_s, firsts, counts = np.unique(time_s, return_index=True, return_counts=True)
    if len(ticks_s) == len(time_s):
        return time_s
    tick_s = usual_step(ticks_s)
    if not 0 < tick_s <= COARSEST_CLOCK_S:
        raise recording.error(
            f"{counts.max()} rows share one time, so the times have lost their seconds, as happens in "
            "spreadsheets. Use the app's own file, or name a finer column with --column timestamp=HEADING"
        )
    recording.note(f"Rows that shared a time were spaced evenly: {len(time_s) - len(ticks_s)}.")
    usual_s = tick_s / np.median(counts)
    room_s = np.diff(ticks_s, append=np.inf)
    steps_s = np.where(room_s <= 2 * np.maximum(counts * usual_s, tick_s), room_s / counts, usual_s)
    places = np.arange(len(time_s)) - np.repeat(firsts, counts)
    spread_s: Floats = np.where(places, np.round(time_s + places * np.repeat(steps_s, counts), 6), time_s)
    return spread_s
