"""Twice a second, the last 18 s of yaw rate and speed, as the network's inputs."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_infer.motion import Motion
from edge_infer.resample import Grid
from roadpulse.arrays import Columns, Floats

TICK_S = 0.25
WINDOW_TICKS = 72
STEP_TICKS = 2
AGO_S = TICK_S * (np.arange(WINDOW_TICKS)[::-1] + 0.5)  # of each tick's middle
BASELINE_TICKS = 44
ASSUMED_SPEED_MPS = 12.0
SLOWEST_MPS = 2.0
SPEED_TICKS = [15, 31, 43, 51, 57, 63, 71]
TEMPLATES = [(length_s, ago_s) for length_s in (2.5, 3.5, 5, 6.5, 8, 10) for ago_s in (0.5, 1.5, 2.5)]
NAMES = [
    *(f"sideways_{ago_s + TICK_S / 2:g}s_ago" for ago_s in AGO_S),
    *(f"jerk_{ago_s + 3 * TICK_S / 2:g}s_ago" for ago_s in AGO_S[2::2]),
    *(f"shift_in_{length_s:g}s_until_{ago_s:g}s_ago" for length_s, ago_s in TEMPLATES),
    *(f"speed_change_{AGO_S[tick] - TICK_S / 2:g}s_ago" for tick in SPEED_TICKS),
    *("curve", "speed", "speed_known"),
]


@dataclass(frozen=True, eq=False)
class Windows(Columns):
    time_s: Floats  # of the end
    ready_s: Floats
    signals: Floats  # (n, channels, WINDOW_TICKS), as from `signals`
    speed_mps: Floats  # (n, WINDOW_TICKS)


def signals(motion: Motion) -> Floats:
    """The yaw rate and, where they must stand in for the speed, the two level accelerations."""
    assert motion.gyro_radps is not None
    yaw_radps = motion.gyro_radps[:, 2:]
    return yaw_radps if motion.has_speed else np.hstack([yaw_radps, motion.accel_mps2[:, :2]])


class Slider:
    """Serves one stretch. Its first tick stands in for the time before it."""

    def __init__(self) -> None:
        self._held: Grid | None = None

    def feed(self, ticks: Grid) -> Windows | None:
        if not len(ticks):
            return None
        if self._held is None:
            self._held = ticks[np.zeros(WINDOW_TICKS - STEP_TICKS, dtype=int)]
        ticks = Grid.join([self._held, ticks])
        count = (len(ticks) - WINDOW_TICKS) // STEP_TICKS + 1
        self._held = ticks[count * STEP_TICKS :]
        if not count:
            return None
        ends = slice(WINDOW_TICKS - 1, None, STEP_TICKS)
        signals, speed_mps = (
            sliding_window_view(values, WINDOW_TICKS, axis=0)[::STEP_TICKS]
            for values in (ticks.signals, ticks.speed_mps)
        )
        return Windows(ticks.time_s[ends], ticks.ready_s[ends], signals, speed_mps)

    def flush(self, seconds: float) -> Windows | None:
        """As if the last tick went on for so long."""
        if self._held is None:
            return None
        more = self._held[np.full(round(seconds / TICK_S), -1)]
        more.time_s[:] += TICK_S * np.arange(1, len(more) + 1)
        return self.feed(more)


def _shift_filter(length_s: float, ago_s: float) -> Floats:
    """Gives the metres of the best-fitting smooth shift sideways, beside a curve that tightens evenly."""
    part = (ago_s + length_s - AGO_S) / length_s
    one_metre_mps2 = 2 * np.pi / length_s**2 * np.sin(2 * np.pi * np.clip(part, 0, 1))
    near = np.abs(part - 0.5) < 0.8
    return np.asarray(np.linalg.pinv(np.column_stack([one_metre_mps2, near, near * part]))[0])


_SHIFT_FILTERS = np.column_stack([_shift_filter(*template) for template in TEMPLATES])


def features(windows: Windows) -> Floats:
    """One column for each of NAMES. `arcsinh` lets one network see both 1°/s and 30°/s."""
    yaw_radps = windows.signals[:, 0]
    known = ~np.isnan(windows.speed_mps.sum(axis=1, keepdims=True))
    speed_mps = np.where(known, np.maximum(windows.speed_mps, SLOWEST_MPS), ASSUMED_SPEED_MPS)
    usual_mps = speed_mps[:, -BASELINE_TICKS:].mean(axis=1, keepdims=True)
    curve_radps = yaw_radps[:, -BASELINE_TICKS:].mean(axis=1, keepdims=True)
    sideways_mps2 = (yaw_radps - curve_radps) * speed_mps
    halves_mps2 = sideways_mps2[:, ::2] + sideways_mps2[:, 1::2]
    scaled = [
        sideways_mps2 / 0.3,
        np.diff(halves_mps2) / 0.3,
        sideways_mps2 @ _SHIFT_FILTERS / 2,
        (speed_mps[:, SPEED_TICKS] - usual_mps) / 2,
        curve_radps * usual_mps / 0.5,
    ]
    squashed = np.arcsinh(np.hstack(scaled, dtype=np.float32))
    return np.hstack([squashed, 2 * np.log(usual_mps / ASSUMED_SPEED_MPS), known])
