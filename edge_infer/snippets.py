"""Short pieces of signal at one rate and bandwidth, whatever the sensor's, and their power in bands."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_infer.motion import Motion, Sensors
from edge_infer.resample import Grid, Resampler
from roadpulse.arrays import Bools, Columns, Floats, Ints
from roadpulse.samples import GRAVITY_MPS2

RATE_HZ = 50.0
BANDWIDTH_HZ = 20.0  # what a phone at 47 samples a second still gives
LENGTH = 128
HOP = 4  # rows from one value of a band's power to the next
BAND_EDGES_HZ = (0.7, 2.4, 4.8, 9.0, 14.0, 20.0)
BANDS = ("bounce", "2-5hz", "5-9hz", "hop", "14-20hz")
UP, FORWARD, LEFT, PITCH, ROLL = range(5)  # each level pair has the lengthwise motion first
NOISE = np.array([0.02, 0.02, 0.02, 0.002, 0.002])  # m/s², rad/s: sensors differ below this
GROUPS = ("vertical", "level", "tilt")
ASSUMED_SPEED_MPS = 10.0  # where the speed is unknown
STILL_MPS2 = 0.06  # r.m.s. below 9 Hz; less than this is a standing car, even with its engine running


@dataclass(frozen=True, eq=False)
class Snippets(Columns):
    time_s: Floats
    ready_s: Floats
    signals: Floats  # (n, channels, rows), less gravity; level beyond the stretch's ends
    measured: Ints  # (n, 2): the first row inside the stretch, and the one after the last
    speed_mps: Floats
    forward_known: Bools


class Tape:
    """The last rows of one stretch, from which snippets are cut. Rows are numbered from its start."""

    def __init__(self, sensors: Sensors, gyro: bool, before: int, after: int) -> None:
        self._resampler = Resampler(sensors.rate_hz, RATE_HZ, BANDWIDTH_HZ)
        self._gyro, self._before, self._after = gyro, before, after
        self._held: list[Grid] = []
        self._count = 0  # of the stretch's own rows so far

    def feed(self, motion: Motion | None) -> Grid:
        """The rows that can now be cut at, with `before` rows ahead of them and `after` rows behind.

        None ends the stretch.
        """
        new = (
            self._resampler.flush() if motion is None else self._resampler.feed(motion, self._signals(motion))
        )
        if len(new) and not self._count:
            self._held = [_level(new[:LENGTH], 0, self._before)]
        self._count += len(new)
        rows = Grid.join([*self._held, new])
        self._end = len(rows)
        if motion is None and self._count:
            rows = Grid.join([rows, _level(rows[-LENGTH:], -1, self._after)])
        self._held = [rows[-self._before - self._after :]]
        self._rows = rows
        return rows

    def _signals(self, motion: Motion) -> Floats:
        accel_mps2 = motion.accel_mps2
        channels = [accel_mps2[:, 2] - GRAVITY_MPS2, accel_mps2[:, 0], accel_mps2[:, 1]]
        if self._gyro and motion.gyro_radps is not None:
            channels += [motion.gyro_radps[:, 1], motion.gyro_radps[:, 0]]
        return np.array(channels).T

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


def _level(rows: Grid, edge: int, count: int) -> Grid:
    """Rows with no motion in them, to stand beyond an end."""
    signals = np.tile(
        rows.signals[edge]
        * (np.arange(rows.signals.shape[1]) % 3 > 0)
        * (np.arange(rows.signals.shape[1]) < 3),
        (count, 1),
    )
    return replace(rows[np.full(count, edge)], signals=signals)


def band_shapes(frequency_hz: Floats) -> Floats:
    """Each band's gain (bands, frequencies). Their squares add up to one between the outer edges."""
    octaves = np.log2(np.maximum(frequency_hz, 1e-3))
    widths = np.array([1.4, 0.8, 0.6, 0.45, 0.35, 0.3])[:, None]
    above = np.sin(np.pi / 2 * np.clip((octaves - np.log2(BAND_EDGES_HZ)[:, None]) / widths + 0.5, 0, 1)) ** 2
    return np.sqrt([np.maximum(low - high, 0) for low, high in pairwise(above)])


def filter_matrix(gains: Floats) -> np.ndarray:
    """From a snippet to its analytic signal after `gains` at FREQUENCY_HZ. Its ends are mirrored."""
    rows = np.arange(LENGTH) + 0.5
    angles = np.pi * np.outer(np.arange(LENGTH), rows) / LENGTH
    return np.asarray((np.cos(angles).T * gains * 2 / LENGTH) @ np.exp(1j * angles))


FREQUENCY_HZ = np.arange(LENGTH) * RATE_HZ / (2 * LENGTH)
_ANALYTIC = np.hstack([filter_matrix(gains)[:, HOP // 2 :: HOP] for gains in band_shapes(FREQUENCY_HZ)])
_BANK = np.hstack([_ANALYTIC.real, _ANALYTIC.imag]) / np.sqrt(2)


def band_power(signals: Floats) -> Floats:
    """From (n, channels, LENGTH) to (n, channels, bands, LENGTH / HOP)."""
    parts = signals.reshape(-1, LENGTH) @ _BANK
    parts *= parts
    half = parts.shape[1] // 2
    return np.asarray(parts[:, :half] + parts[:, half:]).reshape(*signals.shape[:2], len(BANDS), -1)


def grouped(power: Floats) -> Floats:
    """Channels summed into GROUPS, above the noise. That needs no knowledge of where forward is."""
    pairs = power[:, 1::2] + power[:, 2::2]
    total = np.concatenate([power[:, :1], pairs], axis=1)
    floor = NOISE[: power.shape[1] : 2] ** 2 if False else NOISE[[UP, LEFT, ROLL][: total.shape[1]]] ** 2
    return np.asarray(total + floor.reshape(-1, *[1] * (power.ndim - 2)))


def sideways(power: Floats, forward_known: Bools) -> Floats:
    """For each level pair, from -1 (all lengthwise) to 1 (all sideways); 0 while forward is unknown."""
    along, across = power[:, 1::2], power[:, 2::2]
    share = (across - along) / grouped(power)[:, 1:]
    return np.asarray(share * forward_known.reshape(-1, *[1] * (power.ndim - 1)))
