"""Short pieces of signal at one rate and bandwidth, whatever the sensor's."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_infer.motion import Motion, Sensors
from edge_infer.resample import Grid
from edge_infer.snippets.signals import Signals
from roadpulse.arrays import Bools, Columns, Floats, Ints

RATE_HZ = 50.0
BANDWIDTH_HZ = 20.0  # what a phone at 47 samples a second still gives
LENGTH = 128  # the rows at a snippet's end that are studied closely
UP, FORWARD, LEFT, PITCH, ROLL = range(5)  # each level pair has the lengthwise motion first
AT_REST = np.array([0, 1, 1, 0, 0])  # of each channel's value at an end: only a slope or braking goes on
ASSUMED_SPEED_MPS = 10.0  # where the speed is unknown


@dataclass(frozen=True, eq=False)
class Snippets(Columns):
    time_s: Floats
    ready_s: Floats
    signals: Floats  # (n, channels, rows), less gravity; level beyond the stretch's ends
    measured: Ints  # (n, 2): the first row inside the stretch, and the one after the last
    speed_mps: Floats
    forward_known: Bools


class Tape:
    """The last rows of one stretch, from which snippets are cut."""

    def __init__(self, sensors: Sensors, bandwidth_hz: float, gyro: bool, before: int, after: int) -> None:
        self._signals = Signals(sensors.rate_hz, RATE_HZ, bandwidth_hz, gyro)
        self._before, self._after = before, after
        self.first_s = 0.0
        self._held: list[Grid] = []
        self._count = self._end = 0  # of the stretch's own rows so far, and where they end

    def feed(self, motion: Motion | None) -> Grid:
        """The rows that can now be cut at, with `before` rows ahead of them and `after` rows behind.

        None ends the stretch.
        """
        new = self._signals.flush() if motion is None else self._signals.feed(motion)
        if len(new) and not self._count:
            self._held, self.first_s = [_level(new[:1], self._before)], float(new.time_s[0])
        self._count += len(new)
        rows = Grid.join([*self._held, new])
        self._end = len(rows)
        if motion is None and self._count:
            rows = Grid.join([rows, _level(rows[-int(RATE_HZ) :], self._after)])
        self._held = [rows[-self._before - self._after :]]
        self._rows = rows
        return rows

    def cut(self, at: Ints) -> Snippets:
        """`at` counts in the rows that `feed` last gave."""
        rows, length, firsts = self._rows, self._before + self._after + 1, at - self._before
        measured = np.clip(np.array([self._end - self._count, self._end]) - firsts[:, None], 0, length)
        return Snippets(
            rows.time_s[at],
            rows.ready_s[at + self._after],
            sliding_window_view(np.ascontiguousarray(rows.signals.T), length, axis=1).swapaxes(0, 1)[firsts],
            measured,
            rows.speed_mps[at],
            rows.forward_known[firsts + length - LENGTH] & rows.forward_known[at + self._after],
        )


def _level(edge: Grid, count: int) -> Grid:
    """Rows with no motion in them, to stand beyond an end."""
    rows = edge[np.full(count, -1)]
    return replace(
        rows, signals=np.tile(edge.signals.mean(axis=0) * AT_REST[: edge.signals.shape[1]], (count, 1))
    )


def known_speed_mps(speed_mps: Floats) -> Floats:
    return np.where(np.isnan(speed_mps), ASSUMED_SPEED_MPS, speed_mps)
