"""What a user can say about a file that leaves it open. Loads nothing, for the sake of `--help`."""

import math
from dataclasses import dataclass
from pathlib import Path

ACCEL_UNITS = {"m/s2": 1.0, "g": 9.80665, "mg": 9.80665e-3, "ft/s2": 0.3048, "cm/s2": 0.01}
GYRO_UNITS = {"rad/s": 1.0, "deg/s": math.pi / 180}
SPEED_UNITS = {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704, "knots": 1852 / 3600}
TIME_UNITS = ("s", "ms", "us", "ns")
UP_AXES = ("x", "y", "z", "-x", "-y", "-z")
TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".log",
    ".dat",
    ".csv.gz",
    ".tsv.gz",
    ".txt.gz",
    ".xlsx",
    ".xls",
    ".ods",
)

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the option of the same name. None leaves it to the header and to physics."""

    columns: Pairs = ()  # our name and the file's heading; an empty heading leaves the channel out
    time_unit: str | None = None
    accel_unit: str | None = None
    gyro_unit: str | None = None
    speed_unit: str | None = None
    gravity: str | None = None  # up or down: where the accelerations point at rest
    add_gravity: str | None = None  # one of UP_AXES
    date_order: str | None = None  # day-first or month-first
    utc_offset_h: float | None = None
    start: str | None = None  # the date and time of the first sample
    gpx: Path | None = None
    events: Path | None = None
    surface_codes: Pairs = ()  # code and label
    event_codes: Pairs = ()


NO_OPTIONS = ReadOptions()
