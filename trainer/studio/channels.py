"""The curves that can be shown. Each goes to the browser whole, so that zooming asks for nothing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from edge_infer.motion import Motion
from roadpulse.arrays import Floats
from roadpulse.errors import RoadpulseError
from roadpulse.samples import GRAVITY_MPS2
from trainer.fitting.recording import Recording

SMOOTHING_S = 0.15
SHAKING_S = 1.0


def _rows(seconds: float, rate_hz: float) -> int:
    return max(5, round(seconds * rate_hz) | 1)


def _savitzky_golay(values: Floats, rate_hz: float) -> Floats:
    from scipy.signal import savgol_filter  # slow to load

    return np.asarray(savgol_filter(values, _rows(SMOOTHING_S, rate_hz), 2, mode="nearest"))


def _median(values: Floats, rate_hz: float) -> Floats:
    return np.asarray(ndimage.median_filter(values, _rows(SMOOTHING_S, rate_hz), mode="nearest"))


class Channel(NamedTuple):
    title: str
    unit: str
    least_range: float  # of its axis, so that a quiet road looks quiet
    of: Callable[[Motion, float], Floats]  # given the rate in Hz
    smooth: Callable[[Floats, float], Floats] | None = None
    needs: str = ""


def _accel(axis: int) -> Callable[[Motion, float], Floats]:
    return lambda motion, _: motion.accel_mps2[:, axis] - GRAVITY_MPS2 * (axis == 2)


def _turning(axis: int) -> Callable[[Motion, float], Floats]:
    return lambda motion, _: np.degrees(np.asarray(motion.gyro_radps)[:, axis])


def _shaking(motion: Motion, rate_hz: float) -> Floats:
    vertical_mps2, rows = motion.accel_mps2[:, 2], _rows(SHAKING_S, rate_hz)
    swing_mps2 = vertical_mps2 - ndimage.uniform_filter1d(vertical_mps2, rows)
    return np.asarray(np.sqrt(ndimage.uniform_filter1d(swing_mps2**2, rows).clip(0)))


def _jerk(motion: Motion, rate_hz: float) -> Floats:
    return np.diff(motion.accel_mps2[:, 2], prepend=motion.accel_mps2[0, 2]) * rate_hz


def _turned(motion: Motion, rate_hz: float) -> Floats:
    return np.cumsum(_turning(2)(motion, rate_hz) * np.diff(motion.time_s, prepend=motion.time_s[0]))


CHANNELS = {
    "vertical": Channel("Up and down", "m/s²", 6, _accel(2), _savitzky_golay),
    "forward": Channel("Speeding up and braking", "m/s²", 4, _accel(0), _savitzky_golay),
    "sideways": Channel("Sideways", "m/s²", 4, _accel(1), _savitzky_golay),
    "roll": Channel("Roll rate", "°/s", 16, _turning(0), _median, "gyro"),
    "pitch": Channel("Pitch rate", "°/s", 16, _turning(1), _median, "gyro"),
    "yaw": Channel("Turning, left is up", "°/s", 12, _turning(2), _median, "gyro"),
    "shaking": Channel("Shaking, RMS over 1 s", "m/s²", 1.5, _shaking),
    "jerk": Channel("Vertical jerk", "m/s³", 200, _jerk, _savitzky_golay),
    "turned": Channel("Angle turned", "°", 20, _turned, needs="gyro"),
    "speed": Channel("Speed", "km/h", 20, lambda motion, _: motion.speed_mps * 3.6, needs="speed"),
}


def channels_of(recording: Recording) -> dict[str, Channel]:
    has = {
        "": True,
        "gyro": recording.sensors.has_gyro,
        "speed": any(motion.has_speed for motion in recording.stretches),
    }
    return {name: channel for name, channel in CHANNELS.items() if has[channel.needs]}


def curve(recording: Recording, name: str, smoothed: bool) -> bytes:
    """One float32 for each sample; for `time`, one float64. No filter reaches across a gap."""
    if name == "time":
        return np.concatenate([motion.time_s for motion in recording.stretches]).tobytes()
    if not (channel := channels_of(recording).get(name)):
        raise RoadpulseError(f"This drive has no channel {name!r}. Choose another.")
    rate_hz = recording.sensors.rate_hz
    pieces = [channel.of(motion, rate_hz) for motion in recording.stretches]
    if smoothed and channel.smooth:
        pieces = [channel.smooth(piece, rate_hz) for piece in pieces]
    return np.concatenate(pieces, dtype=np.float32).tobytes()
