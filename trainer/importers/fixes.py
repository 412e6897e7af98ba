"""GPS cells as apps write them: placeholders for no fix, and the last fix repeated on every row.

`gps` arrays have the columns GPS time, latitude, longitude and speed.
"""

from collections.abc import Callable

import numpy as np

from roadpulse.arrays import Bools, Floats
from roadpulse.geo import distance_m
from roadpulse.tables.times import UNIX_YEARS_S

WORST_ACCURACY_M = 100.0  # worse is a guess from a phone mast
STANDING_SPEED = 1.0  # in any unit
STANDING_M = 10.0
HELD_STEP_S = 0.5  # a receiver that repeats itself more slowly than this is standing still


def placeholders(gps: Floats) -> Bools:
    _, lat, lon, _ = gps.T
    absent: Bools = ((lat == lon) & ((lat == 0) | (lat == -1))) | (np.abs(lat) > 90) | (np.abs(lon) > 180)
    return absent


def is_held(time_s: Floats, gps: Floats) -> bool:
    """Whether most rows merely repeat the position of the row before."""
    placed = np.isfinite(gps[:, 1])
    repeats = (gps[1:, 1] == gps[:-1, 1]) & (gps[1:, 2] == gps[:-1, 2]) & (np.diff(time_s) < HELD_STEP_S)
    return bool(repeats.sum() > 0.3 * placed.sum())


def clean(time_s: Floats, gps: Floats, accuracy_m: Floats, note: Callable[[str], None]) -> Floats:
    """NaN wherever a row brings nothing new."""
    gps = gps.copy()
    gps[gps[:, 0] < UNIX_YEARS_S[0], 0] = gps[gps[:, 3] < 0, 3] = np.nan
    absent = placeholders(gps) | (
        np.isfinite(gps[:, 1]) & ((accuracy_m > WORST_ACCURACY_M) | (accuracy_m < 0))
    )
    if absent.any():
        note(
            f"Positions that stand for no fix, or are vaguer than {WORST_ACCURACY_M:.0f} m, "
            f"were left out: {absent.sum()}."
        )
        gps[absent, :3] = gps[absent & (gps[:, 3] == 0), 3] = np.nan
    if is_held(time_s, gps):
        changes = np.nan_to_num(gps) != np.nan_to_num(np.vstack([np.full(4, np.inf), gps[:-1]]))
        fresh = changes[:, :3].any(axis=1)
        fresh |= _standing_ticks(time_s, gps, fresh)
        gps[~changes[:, 0], 0] = gps[~fresh, 1:3] = gps[~fresh & ~changes[:, 3], 3] = np.nan
    return gps


def _standing_ticks(time_s: Floats, gps: Floats, fresh: Bools) -> Bools:
    """One row a second while the car stands, when an unchanged fix is still true. In a tunnel it is not."""
    firsts = np.flatnonzero(fresh)
    hold = np.cumsum(fresh) - 1
    nexts = np.append(firsts[1:], firsts[-1])
    stays = distance_m(*gps[firsts, 1:3].T, *gps[nexts, 1:3].T) < STANDING_M
    standing = np.where(np.isnan(gps[:, 3]), stays[hold], gps[:, 3] < STANDING_SPEED)
    age_s = time_s - time_s[firsts][hold]
    left_s = np.append(time_s[firsts[1:]], np.inf)[hold] - time_s
    ticks: Bools = standing & (np.diff(np.floor(age_s), prepend=0) > 0) & (left_s > HELD_STEP_S)
    return ticks
