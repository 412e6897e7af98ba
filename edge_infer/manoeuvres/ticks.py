"""Means over even steps of time. Unlike a filter they keep every angle exact and need no look-ahead."""

import numpy as np

from edge_infer.motion import Motion
from edge_infer.resample import Grid
from roadpulse.arrays import Floats


class Ticker:
    """Serves one stretch. A tick's time is that of its end."""

    def __init__(self, tick_s: float) -> None:
        self._tick_s, self._count = tick_s, 0
        self._origin_s = self._now_s = np.nan
        self._sum = self._sum_at_tick = np.empty(0)

    def feed(self, motion: Motion, signals: Floats) -> Grid:
        """`signals` has a row for each of the motion's, and a column for each channel."""
        if np.isnan(self._origin_s):
            self._origin_s = self._now_s = float(motion.time_s[0])
            self._sum = self._sum_at_tick = np.zeros(signals.shape[1])
        steps_s = np.diff(motion.time_s, prepend=self._now_s)
        sums = signals * steps_s[:, None]
        sums[0] += self._sum  # inside the sum, so that blocks round alike
        np.cumsum(sums, axis=0, out=sums)
        self._now_s, self._sum = float(motion.time_s[-1]), sums[-1]
        numbers = np.arange(self._count + 1, (self._now_s - self._origin_s) / self._tick_s + 1)
        time_s = self._origin_s + numbers * self._tick_s
        time_s = time_s[time_s <= self._now_s]
        rows = motion.time_s.searchsorted(time_s)
        ready_s = motion.time_s[rows]
        at_ticks = np.vstack([self._sum_at_tick, sums[rows] - signals[rows] * (ready_s - time_s)[:, None]])
        self._count, self._sum_at_tick = self._count + len(rows), at_ticks[-1]
        means = np.diff(at_ticks, axis=0) / self._tick_s
        return Grid(
            time_s,
            ready_s,
            means,
            motion.speed_mps[rows],
            motion.distance_m[rows],
            motion.forward_known[rows],
        )
