"""The main reader: any table with a time and some channels."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import polars as pl

from roadpulse.arrays import Floats, Ints
from roadpulse.drive import BUTTON_COLUMNS, FORMAT
from roadpulse.errors import RoadpulseError
from roadpulse.tables import Table
from roadpulse.tables.sheets import Sheet
from roadpulse.tables.table import LINE
from trainer.importers import fixes
from trainer.importers.clocks import put_in_order, read_clock, read_times
from trainer.importers.columns import CODE_COLUMNS, Columns, Group, full_header, recognise
from trainer.importers.headings import words
from trainer.importers.recording import Channel, Recording

TEXT_CHANNELS = ("time", "gps time", "sensor")
MARK_CHANNELS = (*BUTTON_COLUMNS, *set(CODE_COLUMNS.values()))


def read_sheet(sheet: Sheet, recording: Recording, is_alone: bool) -> None:
    """Adds the sheet's channels. In an export of several tables, its name says whose x, y and z it has."""
    columns = recognise(full_header(sheet), recording.options)
    context = words(PurePath(sheet.name).stem)
    triples = columns.triples(context)
    if is_alone:
        triples = [
            replace(it, kind="bare") if it.kind == "accel" and _is_bare(it, columns) else it for it in triples
        ]
    else:
        triples = [it for it in triples if it.kind != "bare" or it.unit]
    scalars = [
        name for kind in ("lat", "lon", "speed", "accuracy", *MARK_CHANNELS) if (name := columns.first(kind))
    ]
    if not (columns.first("lat") and columns.first("lon")):
        scalars = [
            name for name in scalars if columns.meanings[name].channel not in ("lat", "lon", "accuracy")
        ]
    if not triples and not scalars:
        return
    used = [name for triple in triples for name in triple.names] + scalars
    table, numbers = _load(sheet, columns, used)
    if sheet.dropped_torn_line:
        recording.note("The last line was cut short, and was left out.")
    for name, meaning in columns.meanings.items():
        if meaning.channel == "gyro" and not any(it.kind == "gyro" for it in triples):
            recording.note(f"Column {name!r} was left out: a gyroscope needs all three axes.")
    place = "" if is_alone else f" of {sheet.name}"
    sensor = columns.first("sensor")
    if sensor and len(triples) == 1 and _is_bare(triples[0], columns) and table.cells[sensor].n_unique() > 1:
        for name in table.cells[sensor].drop_nulls().unique(maintain_order=True).head(50):
            rows = table.cells[sensor].eq_missing(name)
            part = replace(table, cells=table.cells.filter(rows))
            named = [it for it in columns.triples(words(name)) if it.kind != "bare"]
            own_numbers = {key: values[rows.to_numpy()] for key, values in numbers.items()}
            if named or any(np.isfinite(own_numbers[key]).any() for key in scalars):
                add_channels(part, own_numbers, columns, named, recording, f" of {name}")
    else:
        add_channels(table, numbers, columns, triples, recording, place)


def _is_bare(triple: Group, columns: Columns) -> bool:
    return columns.meanings[triple.names[0]].channel == "bare"


def _load(sheet: Sheet, columns: Columns, numeric: list[str]) -> tuple[Table, dict[str, Floats]]:
    """Only times stay text, which takes several times the memory of a number."""
    texts = [name for channel in TEXT_CHANNELS for name in columns.of(channel)]
    times = [*columns.of("time"), *columns.of("gps time")]
    places = {name: columns.places[name] for name in (*texts, *numeric)}
    if version := columns.first("format"):
        places["format"] = columns.places[version]
    tables: list[Table] = []
    parts = []
    for piece in sheet.pieces(places, drop_torn_line=True):
        piece.check_format(FORMAT)
        if not tables:  # a further row of the header, such as one that names each column's source
            timed = np.any([piece.cells[name].head(3).is_not_null() for name in times], axis=0)
            piece = replace(piece, cells=piece.cells[int(timed.argmax()) if timed.any() else 0 :])
        parts.append([piece.numbers(name, allow_empty=True) for name in numeric])
        tables.append(replace(piece, cells=pl.DataFrame([piece.cells[name] for name in (LINE, *texts)])))
    return Table.join(tables), dict(zip(numeric, map(np.concatenate, zip(*parts, strict=True)), strict=True))


def add_channels(
    table: Table,
    numbers: Mapping[str, Floats],
    columns: Columns,
    triples: list[Group],
    recording: Recording,
    place: str,
) -> None:
    if not len(table):
        return
    clock_columns = columns.of("time") or {
        name: meaning._replace(channel="time") for name, meaning in columns.of("gps time").items()
    }
    time_s, clock = read_clock(table, clock_columns, recording, inertial=bool(triples))
    stacks = [np.column_stack([numbers[name] for name in triple.names]) for triple in triples]
    rows = np.flatnonzero(np.isfinite(time_s))
    if stacks:
        time_s, rows = _order_rows(time_s, stacks, triples, table, recording)
    rows = rows[np.argsort(time_s[rows], kind="stable")]

    def add(kind: str, names: list[str], values: Floats, unit: str | None = None, rank: int = 0) -> Channel:
        filled = rows[np.isfinite(values @ np.ones(values.shape[1]))[rows]]
        filled = filled[np.diff(time_s[filled], prepend=-np.inf) > 0]
        title = f"column{'s' * (len(names) > 1)} {', '.join(map(repr, names))}{place}"
        recording.channels.append(
            Channel(kind, title, time_s[filled], values.take(filled, axis=0), clock, unit, rank)
        )
        return recording.channels[-1]

    for triple, values in zip(triples, stacks, strict=True):
        add(triple.kind, triple.names, values, triple.unit, triple.rank)
    for kind in MARK_CHANNELS:
        if name := columns.first(kind):
            add(kind, [name], numbers[name][:, None])

    names = {kind: columns.first(kind) or "" for kind in ("lat", "lon", "speed", "accuracy", "gps time")}
    lat, lon, speed, accuracy_m = (
        numbers.get(name, np.full(len(table), np.nan)) for name in list(names.values())[:4]
    )
    gps = np.column_stack([_gps_times(table, columns, recording), lat, lon, speed])
    if np.count_nonzero((np.abs(lat) > 90) | (np.abs(lon) > 180)) > np.isfinite(lat).sum() * 0.9:
        raise recording.error(
            f"columns {names['lat']!r} and {names['lon']!r} are not degrees of latitude and longitude. "
            "Convert them, swap them with --column, or leave them out with --column lat="
        )
    gps[rows] = fixes.clean(time_s[rows], gps[rows], accuracy_m[rows], recording.note)
    add("gps time", [names["gps time"]], gps[:, :1])
    add("position", [names["lat"], names["lon"]], gps[:, 1:3])
    if names["speed"]:
        add("speed", [names["speed"]], gps[:, 3:], columns.meanings[names["speed"]].unit, not names["lat"])


def _order_rows(
    time_s: Floats, stacks: list[Floats], triples: list[Group], table: Table, recording: Recording
) -> tuple[Floats, Ints]:
    """The accelerometer's rows set the order. Rows that hold only other channels keep their times."""
    main = min(range(len(triples)), key=lambda it: (triples[it].kind != "accel", triples[it].rank))
    filled = np.isfinite(stacks[main])
    whole = filled.all(axis=1) & np.isfinite(time_s)
    if broken := np.count_nonzero(filled.any(axis=1) & ~whole):
        recording.note(f"Rows that lack a time or an axis were left out: {broken}.")
    order = put_in_order(time_s, stacks[main], np.flatnonzero(whole), table, recording)
    others = np.flatnonzero(np.isfinite(time_s) & ~whole)
    time_s = time_s.copy()
    time_s[order.rows] = order.time_s
    return time_s, np.concatenate([order.rows, others])


def _gps_times(table: Table, columns: Columns, recording: Recording) -> Floats:
    """Unix seconds, from the first column that gives dates. They are not worth a refusal."""
    for name, meaning in columns.of("gps time").items():
        try:
            (seconds, clock), _ = read_times(table, name, meaning, recording, inertial=False)
        except RoadpulseError:
            recording.note(f"Column {name!r} was left out: its times could not be read beyond doubt.")
            continue
        if clock in ("utc", "local"):
            return seconds
    return np.full(len(table), np.nan)
