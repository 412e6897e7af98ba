"""What the values themselves say about their units: gravity's size, speed against positions, and
yaw against the heading."""

from typing import NamedTuple

import numpy as np

from roadpulse.arrays import Floats
from roadpulse.geo import METRES_PER_DEGREE, distance_m
from roadpulse.samples import GRAVITY_MPS2
from trainer.importers.options import ACCEL_UNITS, GYRO_UNITS, SPEED_UNITS

GRAVITY_TOLERANCE = 0.15
STEADY_SHARE = 0.6
MOVING_MPS = 3.0
SPEED_FIXES = 6  # over fewer, the scatter of positions adds to the distance; over more, bends take from it
SPEED_TOLERANCES = {"m/s": 0.2, "km/h": 0.2, "mph": 0.06, "knots": 0.06}  # the last two are 15% apart
TURN_RAD = np.radians(20)
TURN_FIXES = 4  # a turn is measured across so many, about a second apart
GPS_LAGS_S = (0.0, 1.0, 2.0)
# Nine tenths of the time a car turns more slowly than 1 rad/s, and shakes faster than 3 deg/s.
SURELY_RAD, SURELY_DEG, SURELY_NEITHER = 1.0, 3.0, 150.0


class Turning(NamedTuple):
    gyro_unit: str
    gravity: str  # up or down


def second_means(time_s: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The start of each second that has samples, and their mean."""
    firsts = np.flatnonzero(np.diff(np.floor(time_s - time_s[0]), prepend=-1))
    return time_s[firsts], np.add.reduceat(values, firsts) / np.diff(firsts, append=len(time_s))[:, None]


def steady_size(time_s: Floats, values: Floats) -> float | None:
    """The length of the vector if it keeps one, as gravity does and a car's own acceleration does not."""
    means = second_means(time_s, values)[1]
    sizes = np.linalg.norm(means[means.any(axis=1)], axis=1)
    if not len(sizes):
        return None
    size = float(np.median(sizes))
    return size if np.mean(np.abs(sizes / size - 1) < GRAVITY_TOLERANCE) >= STEADY_SHARE else None


def accel_unit(size: float | None) -> str | None:
    """The unit in which gravity has this size."""
    errors = {unit: abs((size or 0) * scale / GRAVITY_MPS2 - 1) for unit, scale in ACCEL_UNITS.items()}
    unit = min(errors, key=errors.__getitem__)
    return unit if errors[unit] < GRAVITY_TOLERANCE else None


def usual_rate(gyro: Floats) -> float:
    return float(np.quantile(np.linalg.norm(gyro[:: 1 + len(gyro) // 5000], axis=1), 0.9))


def _each_second(time_s: Floats, position: Floats) -> tuple[Floats, Floats]:
    _, firsts = np.unique(np.round(time_s - time_s[0]), return_index=True)
    return time_s[firsts], position[firsts]


def speed_ratios(fix_s: Floats, position: Floats, speed_s: Floats, speed: Floats) -> Floats:
    """For each few seconds of driving: metres covered by the positions, over the integrated speed."""
    if len(fix_s) < 3 or len(speed_s) < 2:
        return np.empty(0)
    fix_s, position = _each_second(fix_s, position)
    span = min(SPEED_FIXES, max(2, len(fix_s) // 4))
    spans_s = fix_s[span:] - fix_s[:-span]
    covered_m = distance_m(*position[:-span].T, *position[span:].T)
    steps = np.diff(speed_s) * (speed[1:] + speed[:-1]) / 2
    integral = np.interp(fix_s, speed_s, np.append(0, np.cumsum(steps)))
    claimed = integral[span:] - integral[:-span]
    usable = (spans_s < 6 * span) & (covered_m > MOVING_MPS * spans_s) & (claimed > 0)
    usable &= (fix_s[:-span] >= speed_s[0]) & (fix_s[span:] <= speed_s[-1])
    ratios: Floats = covered_m[usable] / claimed[usable]
    return ratios


def speed_unit(ratios: Floats, least: int) -> str | None:
    """Needs so many ratios, and more where they scatter."""
    if len(ratios) < least:
        return None
    low, ratio, high = np.quantile(ratios, [0.25, 0.5, 0.75])
    doubt = (high - low) / ratio / np.sqrt(max(1, len(ratios) / SPEED_FIXES))  # the spans overlap
    fits = (it for it, scale in SPEED_UNITS.items() if abs(ratio / scale - 1) + doubt < SPEED_TOLERANCES[it])
    return next(fits, None)


def turning(time_s: Floats, accel: Floats, gyro: Floats, fix_s: Floats, position: Floats) -> Turning | None:
    """The one reading of the sensors under which most of the track's turns show in the yaw rate."""
    if len(fix_s) < TURN_FIXES + 2:
        return None
    fix_s, position = _each_second(fix_s, position)
    north_m, east_m = METRES_PER_DEGREE * np.diff(position, axis=0).T
    east_m = east_m * np.cos(np.radians(position[1:, 0]))
    middle_s, steps_s = (fix_s[1:] + fix_s[:-1]) / 2, np.diff(fix_s)
    moving = (np.hypot(north_m, east_m) > MOVING_MPS * steps_s) & (steps_s < 4)
    heading_rad = np.where(moving, np.arctan2(north_m, east_m), np.nan)  # rises in a left turn
    bends_rad = (np.diff(heading_rad) + np.pi) % (2 * np.pi) - np.pi
    if len(bends_rad) < TURN_FIXES:
        return None
    turns_rad = np.convolve(bends_rad, np.ones(TURN_FIXES), "valid")
    from_s, to_s = middle_s[:-TURN_FIXES], middle_s[TURN_FIXES:]
    turns = (np.abs(turns_rad) > TURN_RAD) & (from_s > time_s[0]) & (to_s < time_s[-1])

    second_s, means = second_means(time_s, np.hstack([accel, gyro]))
    up = means[:, :3] / np.maximum(np.linalg.norm(means[:, :3], axis=1, keepdims=True), 1e-9)
    yaw = np.cumsum((up * means[:, 3:]).sum(axis=1))
    matches: dict[Turning, int] = {}
    for lag_s in GPS_LAGS_S:
        turned = np.interp(to_s - lag_s, second_s + 1, yaw) - np.interp(from_s - lag_s, second_s + 1, yaw)
        for unit, scale in GYRO_UNITS.items():
            for gravity, sign in (("up", 1), ("down", -1)):
                ratios = sign * scale * turned[turns] / turns_rad[turns]
                count = int(np.count_nonzero((ratios > 0.6) & (ratios < 1.6)))
                matches[Turning(unit, gravity)] = max(count, matches.get(Turning(unit, gravity), 0))
    best, second = sorted(matches, key=matches.__getitem__, reverse=True)[:2]
    return best if matches[best] >= max(3, 0.4 * turns.sum(), 3 * matches[second]) else None
