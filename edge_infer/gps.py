"""From sparse fixes to a speed and a position for every sample."""

import numpy as np

from roadpulse.arrays import Floats
from roadpulse.geo import distance_m
from roadpulse.samples import Samples

BRIDGE_S = 1.3  # fixes this close are joined by a line, so this is also the longest wait for one
COAST_S = 5.0  # further apart, the last fix is carried forward for so long
TOP_SPEED_MPS = 90.0
JUMP_M = 40.0  # beyond what the car can have driven
JUMP_PATIENCE_S = 5.0  # a jump that lasts so long is the truth
STEEPEST = 100.0  # in units a second: only crossing the date line gives more
BASELINE_S = 0.9  # the least time over which positions give a speed


class Series:
    """Readings of one value at rising times."""

    def __init__(self, coasts_on_slope: bool = False) -> None:
        self.time_s: Floats = np.array([-1e18])
        self.values: Floats = np.array([np.nan])
        self._coasts_on_slope = coasts_on_slope

    def add(self, time_s: Floats, values: Floats) -> None:
        self.time_s = np.concatenate([self.time_s, time_s])
        self.values = np.concatenate([self.values, values])

    def settled_until_s(self, now_s: float) -> float:
        """No later reading can change the values up to this time."""
        return float(self.time_s[-1]) if now_s - self.time_s[-1] <= BRIDGE_S else now_s

    def take(self, time_s: Floats) -> Floats:
        """The values at these times; earlier readings are forgotten."""
        steps_s = np.diff(self.time_s)
        slopes = np.diff(self.values) / steps_s
        slopes[~(np.abs(slopes) < STEEPEST)] = 0.0
        coasting = np.append(0.0, slopes * (steps_s <= COAST_S)) * self._coasts_on_slope
        slopes = np.where(np.append(steps_s <= BRIDGE_S, False), np.append(slopes, 0.0), coasting)
        counts = np.diff(np.searchsorted(time_s, self.time_s), append=len(time_s))
        age_s = time_s - np.repeat(self.time_s, counts)
        values: Floats = np.repeat(self.values, counts) + np.repeat(slopes, counts) * age_s
        values[age_s > COAST_S] = np.nan
        first = max(0, int(np.searchsorted(self.time_s, time_s[-1])) - 2)
        self.time_s, self.values = self.time_s[first:], self.values[first:]
        return values


class Gps:
    """Drops fixes that jump, and takes the speed from positions where the receiver gives none."""

    def __init__(self, utc_offset_s: float | None) -> None:
        self.lat, self.lon = Series(coasts_on_slope=True), Series(coasts_on_slope=True)
        self.speed_mps = Series()
        self._utc_offset_s = np.nan if utc_offset_s is None else utc_offset_s
        self._recent: Floats = np.empty((0, 3))  # accepted fixes: time, lat, lon
        self._speed_given_s = -np.inf

    def add(self, samples: Samples) -> None:
        rows = np.flatnonzero(np.isfinite(samples.lat) & np.isfinite(samples.lon))
        fixes = np.column_stack([samples.time_s[rows], samples.lat[rows], samples.lon[rows]])
        fixes = fixes[(np.abs(fixes[:, 1]) <= 90) & (np.abs(fixes[:, 2]) <= 180) & fixes[:, 1:].any(axis=1)]
        track = _without_jumps(np.concatenate([self._recent, fixes]))
        fixes = track[len(self._recent) :]
        self.lat.add(fixes[:, 0], fixes[:, 1])
        self.lon.add(fixes[:, 0], fixes[:, 2])
        self._add_speeds(samples, track, fixes)
        if len(track):
            self._recent = track[track[:, 0] >= track[-1, 0] - COAST_S]

    def settled_until_s(self, now_s: float) -> float:
        return min(self.lat.settled_until_s(now_s), self.speed_mps.settled_until_s(now_s))

    def positions(self, time_s: Floats) -> tuple[Floats, Floats]:
        """Latitudes and longitudes; unknown where carrying a fix forward would leave the globe's range."""
        lat, lon = self.lat.take(time_s), self.lon.take(time_s)
        beyond = (np.abs(lat) > 90) | (np.abs(lon) > 180)
        lat[beyond] = lon[beyond] = np.nan
        return lat, lon

    def utc_offsets_s(self, samples: Samples) -> Floats:
        """Each row takes the offset of the last GPS time at or before it."""
        rows = np.flatnonzero(np.isfinite(samples.gps_time_s))
        offsets_s = np.append(self._utc_offset_s, samples.gps_time_s[rows] - samples.time_s[rows])
        self._utc_offset_s = offsets_s[-1]
        return np.repeat(offsets_s, np.diff(rows, prepend=0, append=len(samples)))

    def _add_speeds(self, samples: Samples, track: Floats, fixes: Floats) -> None:
        rows = np.flatnonzero((samples.speed_mps >= 0) & (samples.speed_mps <= TOP_SPEED_MPS))
        given_s = np.append(self._speed_given_s, samples.time_s[rows])
        self._speed_given_s = given_s[-1]
        last_given_s = given_s[np.searchsorted(given_s, fixes[:, 0], side="right") - 1]
        fixes = fixes[fixes[:, 0] - last_given_s > COAST_S]
        before = track[np.maximum(np.searchsorted(track[:, 0], fixes[:, 0] - BASELINE_S) - 1, 0)]
        span_s = fixes[:, 0] - before[:, 0]
        derived_mps = distance_m(*before.T[1:], *fixes.T[1:]) / np.maximum(span_s, BASELINE_S)
        usable = (span_s >= BASELINE_S) & (span_s <= COAST_S) & (derived_mps <= TOP_SPEED_MPS)
        time_s = np.concatenate([samples.time_s[rows], fixes[usable, 0]])
        order = np.argsort(time_s)
        self.speed_mps.add(
            time_s[order], np.concatenate([samples.speed_mps[rows], derived_mps[usable]])[order]
        )


def _follows(before: Floats, after: Floats) -> np.bool_:
    step_s = after[..., 0] - before[..., 0]
    step_m = distance_m(before[..., 1], before[..., 2], after[..., 1], after[..., 2])
    return np.all((step_m <= JUMP_M + TOP_SPEED_MPS * step_s) | (step_s > JUMP_PATIENCE_S))


def _without_jumps(track: Floats) -> Floats:
    if _follows(track[:-1], track[1:]):
        return track
    kept = [track[0]]
    for fix in track[1:]:
        if _follows(kept[-1], fix):
            kept.append(fix)
    return np.array(kept)
