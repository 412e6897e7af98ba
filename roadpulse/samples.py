"""A block of a drive's rows, in memory."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from roadpulse.arrays import Columns, Floats
from roadpulse.drive import ACCEL_COLUMNS, BUTTON_COLUMNS, COLUMNS, GPS_COLUMNS, GYRO_COLUMNS
from roadpulse.errors import RoadpulseError

GRAVITY_MPS2 = 9.80665


@dataclass(frozen=True, eq=False)
class Samples(Columns):
    """Rows in rising time, in the sensor's axes. GPS cells are NaN between fixes."""

    time_s: Floats
    accel_mps2: Floats  # (n, 3), with gravity
    gyro_radps: Floats | None  # (n, 3)
    gps_time_s: Floats
    lat: Floats
    lon: Floats
    speed_mps: Floats
    buttons: Floats  # (n, 2): surface and event, 0 or 1

    @classmethod
    def from_columns(cls, columns: Mapping[str, ArrayLike]) -> "Samples":
        """From the drive file's column names. Only `timestamp` and the accelerations are required."""
        if missing := [name for name in ("timestamp", *ACCEL_COLUMNS) if name not in columns]:
            raise RoadpulseError(f"The samples have no column {missing[0]!r}. Name them as in a drive file.")
        time_s = np.asarray(columns["timestamp"], dtype=float)

        def column(name: str, absent: float = np.nan) -> Floats:
            return np.asarray(columns[name], dtype=float) if name in columns else np.full(len(time_s), absent)

        accel_mps2 = np.column_stack([np.asarray(columns[name], dtype=float) for name in ACCEL_COLUMNS])
        has_gyro = all(name in columns for name in GYRO_COLUMNS)
        gyro_radps = np.column_stack([column(name) for name in GYRO_COLUMNS]) if has_gyro else None
        gps_time_s, lat, lon, speed_mps = (column(name) for name in GPS_COLUMNS)
        buttons = np.column_stack([column(name, 0.0) for name in BUTTON_COLUMNS])
        return cls(time_s, accel_mps2, gyro_radps, gps_time_s, lat, lon, speed_mps, buttons)

    def to_columns(self) -> dict[str, Floats]:
        gyro = {} if self.gyro_radps is None else dict(zip(GYRO_COLUMNS, self.gyro_radps.T, strict=True))
        return {
            "timestamp": self.time_s,
            **dict(zip(ACCEL_COLUMNS, self.accel_mps2.T, strict=True)),
            **gyro,
            **dict(zip(GPS_COLUMNS, (self.gps_time_s, self.lat, self.lon, self.speed_mps), strict=True)),
            **dict(zip(BUTTON_COLUMNS, self.buttons.T, strict=True)),
        }


def parse_recorded_rows(text: bytes) -> Samples:
    """One or more rows as the recorder wrote them, perhaps under the header. The car has no polars."""
    filled = text.replace(b",,", b",nan,").replace(b",,", b",nan,")
    table = np.loadtxt(io.BytesIO(filled), delimiter=",", comments="t", ndmin=2)  # "t" skips the header
    return Samples.from_columns(dict(zip(COLUMNS, table.T, strict=True)))
