"""The errors of an inertial sensor and of a GPS receiver."""

from typing import NamedTuple

import numpy as np
from scipy import signal

from roadpulse.arrays import Floats
from roadpulse.geo import METRES_PER_DEGREE
from simulator.physics.cabin import Cabin, low_pass
from simulator.physics.car import RATE_HZ
from simulator.physics.chance import Range, stream, undulation
from simulator.physics.trajectory import Trajectory

BLOCK = 1 << 14
ANTI_ALIAS = 0.42  # of the sample rate
NOISE_PER_ROOT_HZ = np.repeat([0.002, 0.00015], 3)  # m/s², rad/s
BIAS = np.repeat([0.06, 0.006], 3)
DRIFT = np.repeat([0.005, 0.0004], 3)
GAIN_ERROR = 0.01
FULL_SCALE = np.repeat([78.0, 8.7], 3)  # 8 g, 500°/s
YAW_FILTER_S = 6.0
FAULTS = ("loose", "noisy", "stuck")


class Receiver(NamedTuple):
    rate_hz: float
    late_s: Range
    stamps_truly: bool  # a phone's filter lags, and it stamps the result as new
    error_m: float  # r.m.s. on each axis
    speed_error_mps: float


RECEIVERS = {
    "logger": Receiver(10, (0.08, 0.25), True, 1.8, 0.06),
    "phone": Receiver(1, (0.4, 1.8), False, 3, 0.15),
}
GPS_ERROR_PERIODS_S = (15.0, 600.0)


def inertial(
    cabin: Cabin, time_s: Floats, rate_hz: float, mounting: Floats, seed: int, filtered_yaw: bool
) -> Floats:
    """Readings (n, 6) in the sensor's axes. Times count from the drive's start."""
    anti_alias, before = low_pass(ANTI_ALIAS * rate_hz, 4), np.empty((6, 0))
    readings, done = np.empty((len(time_s), 6)), 0
    places = time_s * RATE_HZ
    for first in range(0, int(places[-1]) + 2, BLOCK):
        steps = np.arange(first, min(first + BLOCK, int(places[-1]) + 2))
        felt = np.hstack([before, anti_alias(cabin.feel(steps / RATE_HZ))])
        rows = slice(done, int(places.searchsorted(steps[-1])))
        index, part = np.divmod(places[rows] - first + before.shape[1], 1)
        left, right = felt[:, index.astype(int)], felt[:, np.minimum(index.astype(int) + 1, len(felt.T) - 1)]
        readings[rows] = (left + part * (right - left)).T
        before, done = felt[:, -1:], rows.stop
    if filtered_yaw:
        readings[:, 5] = half_forgotten(readings[:, 5], rate_hz, YAW_FILTER_S)

    rng = stream(seed, "imu")
    readings = readings @ (np.kron(np.eye(2), mounting) * rng.normal(1, GAIN_ERROR, 6))
    knots_s = np.arange(0, time_s[-1] + 10, 5.0)
    for channel, bias, drift, noise in zip(
        readings.T, rng.normal(0, BIAS), DRIFT, NOISE_PER_ROOT_HZ, strict=True
    ):
        channel += np.interp(time_s, knots_s, bias + drift * undulation(rng, knots_s, (60, 3000), 0.5))
        channel += stream(seed, "noise", int(rng.integers(2**31))).normal(
            0, noise * np.sqrt(rate_hz / 2), len(time_s)
        )
    return np.asarray(np.clip(readings, -FULL_SCALE, FULL_SCALE, out=readings))


def half_forgotten(yaw_radps: Floats, rate_hz: float, after_s: float) -> Floats:
    """As from a phone that takes half of a lasting rotation for drift."""
    share = 1 / (after_s * rate_hz)
    return np.asarray(yaw_radps - 0.5 * signal.lfilter([share], [1, share - 1], yaw_radps))


def spoil(readings: Floats, fault: str | None, seed: int) -> None:
    """`noisy` is a failing chip and `stuck` one that repeats its first reading. `loose` is the cabin's."""
    if fault == "noisy":
        readings += stream(seed, "fault").normal(0, np.repeat([2.5, 0.08], 3), readings.shape)
    elif fault == "stuck":
        readings[:] = readings[0]


def fixes(path: Trajectory, time_s: Floats, receiver: Receiver, seed: int) -> tuple[Floats, float]:
    """GPS time, latitude, longitude and speed (4, n), NaN between fixes; and how late they come."""
    rng = stream(seed, "gps")
    late_s = rng.uniform(*receiver.late_s)
    since_s = np.arange(0, time_s[-1] - time_s[0] - late_s - 0.01, 1 / receiver.rate_hz)
    true_s = time_s[0] + since_s
    lat, lon, speed_mps = (
        np.interp(true_s, path.time_s, true) for true in (path.lat, path.lon, path.speed_mps)
    )
    north_m, east_m = (
        receiver.error_m * undulation(rng, since_s, GPS_ERROR_PERIODS_S, 0.6) for _ in range(2)
    )
    error_mps = receiver.speed_error_mps * (undulation(rng, since_s, (1, 20)) + rng.normal(0, 0.5, len(lat)))
    cells = np.full((4, len(time_s)), np.nan)
    cells[:, time_s.searchsorted(true_s + late_s)] = (
        np.round(true_s if receiver.stamps_truly else true_s + late_s, 3),
        np.round(lat + north_m / METRES_PER_DEGREE, 7),
        np.round(lon + east_m / METRES_PER_DEGREE / np.cos(np.radians(lat)), 7),
        np.round(np.abs(speed_mps + error_mps * np.clip(speed_mps, 0.2, 1)), 3),
    )
    return cells, late_s
