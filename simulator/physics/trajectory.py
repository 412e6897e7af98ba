"""The car's true path, twenty times a second."""

from dataclasses import dataclass, replace

import numpy as np

from roadpulse.arrays import Columns, Floats, Ints
from roadpulse.labels import Span
from simulator.physics.driver import FASTEST, START_M, TICK_S, progress_m
from simulator.physics.road import Road
from simulator.physics.steering import Steering, side_name

SPARE_M = 900.0  # of road beyond the end, for the driver to look ahead to
STEERING_S = 0.55  # no hand follows a curve's corners exactly


@dataclass(frozen=True, eq=False)
class Trajectory(Columns):
    time_s: Floats  # the drive's timestamps
    along_m: Floats  # of the front axle, from the road's start
    left_m: Floats  # of the centreline
    lane: Ints
    lat: Floats
    lon: Floats
    speed_mps: Floats
    heading_rad: Floats  # anticlockwise from east, unwrapped
    grade: Floats
    bank_rad: Floats

    def time_at(self, along_m: float) -> float:
        """When the front axle gets there."""
        return float(np.interp(along_m, self.along_m, self.time_s))


def route(
    road: Road,
    seed: int,
    minutes: float,
    start_s: float,
    speed_kmh: float | None = None,
    obstacle: bool = False,
) -> tuple[Road, Trajectory, list[Span]]:
    """Gives as much of the road as was driven, whatever its length was; the path; and the manoeuvres."""
    ticks_s = np.arange(int((minutes * 60 + 2) / TICK_S), dtype=float) * TICK_S
    top_mps = (speed_kmh or FASTEST * road.scene.limit_kmh[1]) / 3.6
    road = replace(road, length_m=top_mps * ticks_s[-1] + SPARE_M)
    along_m = START_M + top_mps * ticks_s if speed_kmh else progress_m(road, seed, ticks_s)
    steering = Steering(road, seed, along_m, obstacle)
    path = _trace(road, start_s + ticks_s, along_m, steering)
    labels = [span._replace(start=start_s + span.start, end=start_s + span.end) for span in steering.labels]
    for start_m, end_m, name, angle_rad, _ in road.junctions:
        if name in ("turn", "u_turn"):
            # A car that gives way waits on the turn's first centimetres.
            times_s = path.time_at(start_m + 0.2), path.time_at(end_m)
            labels.append(Span(*times_s, "manoeuvre", f"{name}_{side_name(angle_rad)}"))
    return replace(road, length_m=float(along_m[-1]) + 1), path, labels


def _trace(road: Road, time_s: Floats, along_m: Floats, steering: Steering) -> Trajectory:
    speed_mps = np.gradient(along_m, TICK_S)
    heading_rad = np.interp(along_m, road.along_m, road.heading_rad)
    heading_rad += np.arctan(np.gradient(steering.left_m, TICK_S) / np.maximum(speed_mps, 4.0))
    window = np.hanning(round(STEERING_S / TICK_S) | 1)
    heading_rad = np.convolve(np.pad(heading_rad, len(window) // 2, "edge"), window / window.sum(), "valid")
    lat, lon = road.position(along_m, steering.left_m)
    return Trajectory(
        *(time_s, along_m, steering.left_m, steering.lane, lat, lon, speed_mps, heading_rad),
        *(road.grade(along_m), road.bank_rad(along_m)),
    )
