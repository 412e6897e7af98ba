"""What the front end makes of samples, and what detectors are fed."""

import math
from dataclasses import dataclass

from roadpulse.arrays import Bools, Columns, Floats


@dataclass(frozen=True, eq=False)
class Motion(Columns):
    """Rows at the samples' own times, with no gap inside, in the vehicle frame: x forward, y left, z up.

    GPS values are filled in between fixes, and NaN where unknown. A stretch has a speed in all of its
    rows or in none.
    """

    stretch: int  # rises at each gap, when the sensor has moved, and when the speed is lost or found
    time_s: Floats
    accel_mps2: Floats  # (n, 3), with gravity
    gyro_radps: Floats | None  # (n, 3), less its bias
    forward_known: Bools  # until then z is right, but x and y are any level pair
    speed_mps: Floats
    distance_m: Floats  # integrated speed since the drive began; stands still where speed is unknown
    lat: Floats
    lon: Floats
    utc_offset_s: Floats

    @property
    def has_speed(self) -> bool:
        return not math.isnan(self.speed_mps[0])

    def between(self, start_s: float, end_s: float) -> "Motion":
        return self[self.time_s.searchsorted(start_s) : self.time_s.searchsorted(end_s, "right")]


@dataclass(frozen=True)
class Sensors:
    """What a drive has to offer, judged from its first seconds."""

    rate_hz: float
    has_gyro: bool
