"""The channels that events and surfaces are judged by, resampled once for both."""

import threading
from collections.abc import Hashable
from copy import copy
from weakref import WeakKeyDictionary

import numpy as np

from edge_infer.motion import Motion
from edge_infer.resample import Grid, Resampler
from roadpulse.arrays import Floats
from roadpulse.samples import GRAVITY_MPS2

# For as long as a Motion lives: by a resampler's past, what it became and gave when it was fed that Motion.
_steps: WeakKeyDictionary[Motion, dict[Hashable, tuple[Resampler, Grid]]] = WeakKeyDictionary()
_lock = threading.Lock()


class Signals:
    """Serves one stretch. Two that are alike and are fed the same Motions share the work and the grids."""

    def __init__(self, input_rate_hz: float, rate_hz: float, bandwidth_hz: float, gyro: bool) -> None:
        self._resampler, self._gyro = Resampler(input_rate_hz, rate_hz, bandwidth_hz), gyro
        self._past: Hashable = (input_rate_hz, rate_hz, bandwidth_hz, gyro)

    def feed(self, motion: Motion) -> Grid:
        with _lock:
            steps = _steps.setdefault(motion, {})
            if self._past not in steps:
                resampler = copy(self._resampler)
                steps[self._past] = resampler, resampler.feed(motion, self._channels(motion))
            self._resampler, grid = steps[self._past]
        self._past = self._resampler
        return grid

    def flush(self) -> Grid:
        return copy(self._resampler).flush()

    def _channels(self, motion: Motion) -> Floats:
        accel_mps2 = motion.accel_mps2
        channels = [accel_mps2[:, 2] - GRAVITY_MPS2, accel_mps2[:, 0], accel_mps2[:, 1]]
        if self._gyro and motion.gyro_radps is not None:
            channels += [motion.gyro_radps[:, 1], motion.gyro_radps[:, 0]]
        return np.array(channels).T
