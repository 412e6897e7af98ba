"""A drive as the chips would feel it: a signal and a place for any moment."""

from bisect import bisect_right
from math import isnan, nan

import numpy as np

from edge_infer.frontend import gap_s, rate_hz
from edge_infer.gps import COAST_S, TOP_SPEED_MPS
from roadpulse.arrays import Floats
from roadpulse.geo import METRES_PER_DEGREE
from roadpulse.samples import Samples
from simulator.chips.mediatek import Place

LOBES = 4
FIRST_GPS_DATE_S = 946_684_800  # timestamps before 2000 count from some start of their own


class Readings:
    """Sparse values, joined by lines where they lie close."""

    def __init__(self, time_s: Floats, *columns: Floats, steepest: float) -> None:
        known = np.isfinite(np.array(columns)).all(axis=0)
        self._time_s, self._steepest = time_s[known].tolist(), steepest
        self._rows = np.column_stack([column[known] for column in columns]).tolist()
        self._nothing = [nan] * len(columns)

    def at(self, time_s: float) -> list[float]:
        after = bisect_right(self._time_s, time_s)
        if (
            0 < after < len(self._rows)
            and (step_s := self._time_s[after] - self._time_s[after - 1]) <= COAST_S
        ):
            share = (time_s - self._time_s[after - 1]) / step_s
            pairs = list(zip(self._rows[after - 1], self._rows[after], strict=True))
            if any(abs(b - a) > self._steepest * max(step_s, 1.0) for a, b in pairs):
                return list(self._rows[after - 1])  # a jump stays a jump
            return [a + share * (b - a) for a, b in pairs]
        if after == len(self._rows) > 0 and time_s - self._time_s[-1] <= 1.0:
            return list(self._rows[-1])
        return self._nothing


class Playback:
    """`offset_s` is the drive's timestamps less the monotonic clock."""

    def __init__(self, samples: Samples, offset_s: float, chip_hz: float) -> None:
        self._time_s = samples.time_s - offset_s
        gyro = np.zeros_like(samples.accel_mps2) if samples.gyro_radps is None else samples.gyro_radps
        self._sensors = (samples.accel_mps2, gyro)
        self._numbers = np.arange(len(samples), dtype=float)
        played_hz = rate_hz(samples.time_s)
        self._widening = max(1.0, played_hz / chip_hz / 1.05)  # the chip's anti-alias filter
        breaks = np.flatnonzero(np.diff(self._time_s) > gap_s(played_hz))
        self.gaps_s = list(zip(self._time_s[breaks].tolist(), self._time_s[breaks + 1].tolist(), strict=True))
        self._position = Readings(
            self._time_s, samples.lat, samples.lon, steepest=2 * TOP_SPEED_MPS / METRES_PER_DEGREE
        )
        self._speed = Readings(self._time_s, samples.speed_mps, steepest=np.inf)

    def signal(self, time_s: Floats) -> Floats:
        """Lanczos interpolation. Straight lines would dull the shocks of a slow recording."""
        place = np.interp(time_s, self._time_s, self._numbers)
        reach = int(np.ceil(LOBES * self._widening))
        rows = place.astype(np.intp)[:, None] + np.arange(1 - reach, reach + 1)
        lobes = ((rows - place[:, None]) / self._widening).astype(np.float32)
        weights = np.sinc(lobes) * np.sinc(lobes / LOBES) * (np.abs(lobes) < LOBES)
        weights /= weights.sum(axis=1, keepdims=True)
        rows = rows.clip(0, len(self._time_s) - 1)
        return np.hstack([(weights[:, None, :] @ values[rows])[:, 0] for values in self._sensors])

    def track(self, time_s: float) -> Place | None:
        (lat, lon), (speed_mps,) = self._position.at(time_s), self._speed.at(time_s)
        return None if isnan(lat) and isnan(speed_mps) else Place(lat, lon, speed_mps)


def utc_less_timestamps_s(samples: Samples, stated_s: float | None) -> float | None:
    """None if the drive does not know its date."""
    offsets_s = (samples.gps_time_s - samples.time_s)[np.isfinite(samples.gps_time_s)]
    offset_s = float(np.median(offsets_s)) if len(offsets_s) else stated_s
    return offset_s if offset_s is not None and samples.time_s[0] + offset_s > FIRST_GPS_DATE_S else None
