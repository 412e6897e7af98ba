"""From a stretch's own uneven times to an even grid, the same whatever the block size."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from edge_infer.motion import Motion
from roadpulse.arrays import Bools, Columns, Floats

HALF_LENGTH_CYCLES = 3.0  # of the cut-off: the filter's look-ahead
POINTS_PER_CYCLE = 8  # so many that a straight line between two loses at most 8% at the cut-off


@dataclass(frozen=True, eq=False)
class Grid(Columns):
    time_s: Floats
    ready_s: Floats  # the time of the last sample that the row needed
    signals: Floats  # (n, channels)
    speed_mps: Floats
    distance_m: Floats
    forward_known: Bools


@lru_cache(maxsize=32)
def _phases(input_rate_hz: float, bandwidth_hz: float) -> Floats:
    """A windowed sinc for each fraction of an input step."""
    cutoff = min(bandwidth_hz / input_rate_hz, 0.5)
    half, count = math.ceil(HALF_LENGTH_CYCLES / cutoff), math.ceil(POINTS_PER_CYCLE * cutoff)
    offsets = np.arange(-half, half + 1) - np.arange(count)[:, None] / count
    reach = np.clip(offsets * cutoff / HALF_LENGTH_CYCLES, -1, 1)
    taps: Floats = np.sinc(2 * cutoff * offsets) * np.cos(np.pi / 2 * reach) ** 2
    return np.asarray(taps / taps.sum(axis=1, keepdims=True))


class Resampler:
    """Low-passes to `bandwidth_hz` (half amplitude there) without delay, and samples at `rate_hz`.

    It waits for three cycles of the cut-off. The stretch's first and last values stand in beyond its ends.
    """

    def __init__(self, input_rate_hz: float, rate_hz: float, bandwidth_hz: float) -> None:
        self._rate_hz, self._phases = rate_hz, _phases(input_rate_hz, bandwidth_hz)
        self._half = self._phases.shape[1] // 2
        self._held: Grid | None = None
        self._origin_s, self._count = 0.0, 0

    def feed(self, motion: Motion, signals: Floats) -> Grid:
        """`signals` has a row for each of the motion's, and a column for each channel."""
        time_s = motion.time_s
        rows = Grid(time_s, time_s, signals, motion.speed_mps, motion.distance_m, motion.forward_known)
        if self._held is None:
            self._held, self._origin_s = rows[np.zeros(self._half, dtype=int)], time_s[0]
        return self._resample(Grid.join([self._held, rows]))

    def flush(self) -> Grid:
        assert self._held is not None
        return self._resample(Grid.join([self._held, self._held[np.full(self._half, -1)]]))

    def _resample(self, rows: Grid) -> Grid:
        half = self._half
        self._held = rows[-2 * half - 1 :]
        inner_s = rows.time_s[half : len(rows) - half]
        end_s = inner_s[-1] if len(inner_s) else self._origin_s
        numbers = np.arange(self._count, (end_s - self._origin_s) * self._rate_hz + 1)
        time_s = self._origin_s + numbers / self._rate_hz
        time_s = time_s[time_s < end_s]
        self._count += len(time_s)
        if not len(time_s):
            return rows[:0]
        before = inner_s.searchsorted(time_s, "right") - 1
        share = (time_s - inner_s[before]) / (inner_s[before + 1] - inner_s[before])
        phase, weight = np.divmod(share * len(self._phases), 1.0)
        points = before * len(self._phases) + phase.astype(int)
        signals = np.empty((len(time_s), rows.signals.shape[1]))
        for channel, values in enumerate(rows.signals.T):
            fine = np.column_stack([np.correlate(values, taps) for taps in self._phases]).ravel()
            signals[:, channel] = fine[points] + weight * (fine[points + 1] - fine[points])
        at = before + half
        distance_m = rows.distance_m[at] + share * (rows.distance_m[at + 1] - rows.distance_m[at])
        return Grid(
            time_s,
            rows.time_s[at + half + 1],
            signals,
            rows.speed_mps[at],
            distance_m,
            rows.forward_known[at],
        )
