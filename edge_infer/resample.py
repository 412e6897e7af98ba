"""From a stretch's own uneven times to an even grid, the same whatever the block size."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_infer.motion import Motion
from roadpulse.arrays import Bools, Columns, Floats, Ints

HALF_LENGTH_CYCLES = 3.0  # of the cut-off: the filter's look-ahead
POINTS_PER_CYCLE = 8  # so many that a straight line between two loses at most 8% at the cut-off
PIECE_ROWS = 512  # filtered at once, so that their windows stay in the processor's cache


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
    """A column with a windowed sinc for each fraction of an input step, from none of it to all."""
    cutoff = min(bandwidth_hz / input_rate_hz, 0.5)
    half, count = math.ceil(HALF_LENGTH_CYCLES / cutoff), math.ceil(POINTS_PER_CYCLE * cutoff)
    offsets = np.arange(-half, half + 2)[:, None] - np.arange(count + 1) / count
    reach = np.clip(offsets * cutoff / HALF_LENGTH_CYCLES, -1, 1)
    taps: Floats = np.sinc(2 * cutoff * offsets) * np.cos(np.pi / 2 * reach) ** 2
    return np.asarray(taps / taps.sum(axis=0))


class Resampler:
    """Low-passes to `bandwidth_hz` (half amplitude there) without delay, and samples at `rate_hz`.

    It waits for three cycles of the cut-off. The stretch's first and last values stand in beyond its ends.
    """

    def __init__(self, input_rate_hz: float, rate_hz: float, bandwidth_hz: float) -> None:
        self._rate_hz, self._phases = rate_hz, _phases(input_rate_hz, bandwidth_hz)
        self._half = len(self._phases) // 2 - 1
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
        at = before + half
        distance_m = rows.distance_m[at] + share * (rows.distance_m[at + 1] - rows.distance_m[at])
        return Grid(
            time_s,
            rows.time_s[at + half + 1],
            self._filtered(rows.signals, before, share),
            rows.speed_mps[at],
            distance_m,
            rows.forward_known[at],
        )

    def _filtered(self, signals: Floats, firsts: Ints, share: Floats) -> Floats:
        """Only where it is wanted: for each first row, between the two phases that lie around its share."""
        windows = sliding_window_view(np.ascontiguousarray(signals.T), len(self._phases), axis=1)
        pieces = (firsts[first : first + PIECE_ROWS] for first in range(0, len(firsts), PIECE_ROWS))
        fine = np.concatenate([windows[:, piece] @ self._phases for piece in pieces], axis=1)
        phase, weight = np.divmod(share * (self._phases.shape[1] - 1), 1.0)
        points = np.arange(len(firsts)) * self._phases.shape[1] + phase.astype(int)
        low, high = (fine.reshape(len(fine), -1).take(at, axis=1) for at in (points, points + 1))
        return np.asarray(low + weight * (high - low)).T
