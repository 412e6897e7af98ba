"""The car's true path, twenty times a second."""

from dataclasses import dataclass

import numpy as np

from roadpulse.arrays import Columns, Floats, Ints
from simulator.physics.driver import TICK_S
from simulator.physics.road import Road
from simulator.physics.steering import Steering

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


def trace(road: Road, time_s: Floats, along_m: Floats, steering: Steering) -> Trajectory:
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
