"""Blind Motion's log, which has no header and one row for each reading, and its events."""

import re
from dataclasses import replace
from pathlib import Path

import msgspec
import polars as pl

from roadpulse.errors import RoadpulseError
from roadpulse.label_files import drive_name
from roadpulse.labels import IGNORE, Span
from roadpulse.tables import Table
from roadpulse.tables.sheets import Sheet, TextSheet
from roadpulse.tables.sources import Source
from roadpulse.tables.times import DAY_S, parse_times
from trainer.importers.columns import Columns, Group
from trainer.importers.headings import Meaning
from trainer.importers.recording import Recording
from trainer.importers.table import add_channels

FORMAT = "Blind Motion"
ROW = re.compile(r"(?i)(1|4|geo);\d\d?:\d\d:\d\d[^;]*;\d{5}([.,]\d+)?;[^;]*;[^;]*;")
TIMES = {"time of day": 1, "day number": 2}
ROWS = {
    "1": ("accel", {"x": 3, "y": 4, "z": 5}),
    "4": ("gyro", {"x": 3, "y": 4, "z": 5}),
    "geo": ("", {"lon": 3, "lat": 4, "accuracy": 7, "speed": 9}),
}
EVENT_TYPES = (IGNORE, "lane_change_{}", "avoidance_{}", "overtake", "turn_{}", "turn_{}", "u_turn_{}")
LARGEST_EVENTS_BYTES = 10**7


class Event(msgspec.Struct):
    type: int
    start: str
    end: str
    direction: int | None = None


def find_log(source: Source) -> Sheet | None:
    """A spreadsheet may have changed its separator."""
    sheets = (TextSheet(source, separator) for separator in ";,\t")
    return next((it for it in sheets if sum(bool(ROW.match(";".join(row))) for row in it.head) >= 2), None)


def read_log(sheet: Sheet, recording: Recording) -> None:
    recording.format, recording.gravity = FORMAT, "up"
    sheet.header = [str(place) for place in range(max(len(sheet.header), 10))]
    log = Table.join(list(sheet.pieces({str(place): place for place in range(10)})))
    if log.ends_open:  # rows differ in length, so only a line end shows that the last is whole
        last = log.cells.row(-1, named=True)
        _, places = ROWS.get(str(last["0"]).lower(), ("", {"": 0}))
        if not re.search(r"\d$", last[str(max(places.values()))] or ""):
            log = replace(log, cells=log.cells[:-1])
            recording.note("The last line was cut short, and was left out.")
    for mark, (kind, places) in ROWS.items():
        names = {str(place): name for name, place in (TIMES | places).items()}
        table = replace(log, cells=log.cells.filter(pl.col("0").str.to_lowercase() == mark).rename(names))
        meanings = dict.fromkeys(TIMES, Meaning("time")) | {name: Meaning(kind or name) for name in places}
        numbers = {name: table.numbers(name, allow_empty=True) for name in places}
        triples = [Group(kind, list(places), None, 0)] if kind else []
        add_channels(table, numbers, Columns({}, meanings), triples, recording, f" of the {mark!r} rows")


def find_events(log: Path) -> Path | None:
    """The events named after the log, or else the only ones beside the only log."""
    name, beside = drive_name(log).lower(), sorted(log.absolute().parent.iterdir())
    lists = [it for it in beside if it.suffix.lower() == ".json" and _holds_events(it)]
    named = [
        it
        for it in lists
        if re.fullmatch(rf"(events[-_.])?{re.escape(name)}(\.\w+|[-_]events)?", it.stem.lower())
    ]
    logs = (
        it
        for it in beside
        if it.suffix.lower() == log.suffix.lower() and it.is_file() and find_log(Source(it))
    )
    return next(iter(named or (lists if len(lists) == 1 and len(list(logs)) == 1 else [])), None)


def _holds_events(path: Path) -> bool:
    return path.is_file() and bool(re.search(rb'(?s)^\W*\[.*"(direction|start)"', Source(path).start(400)))


def read_events(path: Path, first_s: float, shift_s: float) -> list[Span]:
    """`first_s` is the drive's first timestamp, and `shift_s` what was added to the log's own times."""
    if path.stat().st_size > LARGEST_EVENTS_BYTES:
        raise RoadpulseError(f"{path}: larger than the limit of 10 MB. Give a list of Blind Motion events.")
    try:
        events = msgspec.json.decode("".join(Source(path).text_pieces()), type=list[Event], strict=False)
    except msgspec.DecodeError as error:
        raise RoadpulseError(
            f"{path}: not a list of events ({error}). Give type, direction, start and end."
        ) from error
    spans = []
    for number, event in enumerate(events, 1):
        times = parse_times(pl.Series([event.start, event.end]), lambda _: True)
        start_s, end_s = times.seconds.tolist()
        label = EVENT_TYPES[event.type] if 0 <= event.type < len(EVENT_TYPES) else str(event.type)
        if not (times.clock == "time of day" and start_s <= end_s) or (
            "{" in label and event.direction not in (0, 1)
        ):
            raise RoadpulseError(
                f"{path}: event {number} cannot be read. "
                "Give a direction of 0 or 1, and a start and a later end as HH:MM:SS."
            )
        # An event that begins shortly before the log does is not one of the next day.
        midnight_s = shift_s - DAY_S * ((start_s + shift_s - first_s + 3600) // DAY_S)
        side = "right" if event.direction else "left"
        spans.append(Span(midnight_s + start_s, midnight_s + end_s, "manoeuvre", label.format(side)))
    return sorted(spans)
