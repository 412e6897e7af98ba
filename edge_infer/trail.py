"""Where the car has just been, so that detectors need to speak only of time."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from edge_infer.detector import Detection
from edge_infer.gps import JUMP_M
from edge_infer.motion import Motion
from roadpulse import geo
from roadpulse.arrays import Floats, Ints

HORIZON_S = 180.0  # what began earlier, as before a long stop, is placed as if it began then
PATH_SHARES = np.linspace(0, 1, 6)
KINDS_WITH_PATH = ("surface", "roughness", "pass")


class Trail:
    def __init__(self) -> None:
        self._columns = [np.empty(0)] * 6

    def extend(self, motion: Motion) -> None:
        new = (
            motion.time_s,
            motion.distance_m,
            motion.lat,
            motion.lon,
            motion.speed_mps,
            motion.utc_offset_s,
        )
        time_s = self._columns[0]
        first = time_s.searchsorted(time_s[-1] - HORIZON_S) if len(time_s) else 0
        pairs = zip(self._columns, new, strict=True)
        self._columns = [np.concatenate([old[first:], column]) for old, column in pairs]

    def place(self, detections: Sequence[Detection]) -> Iterator[dict[str, Any]]:
        """For each detection, the Finding's fields that say when and where."""
        time_s, _, lat, lon, speed_mps, utc_offset_s = self._columns
        ready_s, start_s, end_s = np.array([(d.ready_s, d.start_s, d.end_s) for d in detections]).T
        times_s = np.clip([start_s, (start_s + end_s) / 2, end_s], ready_s - HORIZON_S, ready_s)
        first, middle, last = time_s.searchsorted(times_s)
        utc_s = (start_s + utc_offset_s[time_s.searchsorted(ready_s)]).round(3)
        rows = np.column_stack(
            [utc_s, lat[middle].round(7), lon[middle].round(7), speed_mps[middle].round(2)]
        )
        for detection, row, path in zip(
            detections, rows.tolist(), self._paths(first, last).tolist(), strict=True
        ):
            known = (None if math.isnan(value) else value for value in row)
            fields: dict[str, Any] = dict(zip(("utc", "lat", "lon", "speed"), known, strict=True))
            if detection.kind in KINDS_WITH_PATH:
                fields["path"] = list(
                    dict.fromkeys(tuple(point) for point in path if not math.isnan(point[1]))
                )
            yield fields

    def _paths(self, first: Ints, last: Ints) -> Floats:
        """Points evenly along the road. Where the GPS jumped, only the longest unbroken piece is kept."""
        time_s, distance_m, lat, lon = self._columns[:4]
        marks_m = distance_m[first, None] + np.outer(distance_m[last] - distance_m[first], PATH_SHARES)
        marks = np.clip(distance_m.searchsorted(marks_m), first[:, None], last[:, None])
        marks[:, -1] = last
        lat, lon = lat[marks], lon[marks]
        steps_m = geo.distance_m(lat[:, :-1], lon[:, :-1], lat[:, 1:], lon[:, 1:])
        pieces = np.zeros(marks.shape)
        pieces[:, 1:] = np.cumsum(~(steps_m <= np.diff(distance_m[marks]) + JUMP_M), axis=1)
        sizes = (pieces[:, :, None] == pieces[:, None, :]).sum(axis=2)
        lat[pieces != np.take_along_axis(pieces, sizes.argmax(axis=1)[:, None], axis=1)] = np.nan
        return np.stack([time_s[marks].round(3), lat.round(7), lon.round(7)], axis=-1)
