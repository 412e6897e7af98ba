"""A snippet's power in five bands of time, from the body's bounce to the wheels' hop and beyond."""

from functools import cache

import numpy as np

from edge_infer.snippets.tape import LENGTH, RATE_HZ
from roadpulse.arrays import Bools, Floats

BAND_EDGES_HZ = (0.7, 2.4, 4.8, 9.0, 14.0, 20.0)
BANDS = ("bounce", "2-5hz", "5-9hz", "hop", "14-20hz")
COARSE_BANDS = ("low", "middle", "high")
TO_COARSE = np.array([[1, 0, 0, 0, 0], [0, 1, 1, 0, 0], [0, 0, 0, 1, 1]], dtype=float).T
HOP = 4  # rows from one value of a band's power to the next
GROUPS = ("vertical", "level", "tilt")
NOISE = np.array([0.02, 0.02, 0.002])  # of each group, in m/s² or rad/s: sensors differ below this
FREQUENCY_HZ = np.arange(LENGTH) * RATE_HZ / (2 * LENGTH)


def band_shapes(frequency_hz: Floats) -> Floats:
    """Each band's gain (bands, frequencies). Their squares add up to one between the outer edges."""
    octaves = np.log2(np.maximum(frequency_hz, 1e-3))
    widths = np.array([1.4, 0.8, 0.6, 0.45, 0.35, 0.3])[:, None]
    above = np.sin(np.pi / 2 * np.clip((octaves - np.log2(BAND_EDGES_HZ)[:, None]) / widths + 0.5, 0, 1)) ** 2
    shares: Floats = np.maximum(above[:-1] - above[1:], 0)
    return np.sqrt(shares)


def filter_matrix(gains: Floats) -> np.ndarray:
    """From a snippet to its analytic signal after `gains` at FREQUENCY_HZ. Its ends are mirrored."""
    rows = np.arange(LENGTH) + 0.5
    angles = np.pi * np.outer(np.arange(LENGTH), rows) / LENGTH
    return np.asarray((np.cos(angles).T * gains * 2 / LENGTH) @ np.exp(1j * angles))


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
    floor = NOISE[: total.shape[1]] ** 2
    return np.asarray(total + floor.reshape(-1, *[1] * (power.ndim - 2)))


def sideways(power: Floats, forward_known: Bools) -> Floats:
    """For each level pair, from -1 (all lengthwise) to 1 (all sideways); 0 while forward is unknown."""
    along, across = power[:, 1::2], power[:, 2::2]
    share = (across - along) / grouped(power)[:, 1:]
    return np.asarray(share * forward_known.reshape(-1, *[1] * (power.ndim - 1)))


def named(pattern: str, values: Floats, rows: tuple[str, ...], columns: tuple[str, ...]) -> dict[str, Floats]:
    """Splits (n, rows, columns) into features. Without a gyroscope the last of `rows` is left over."""
    return dict(zip(_names(pattern, rows, columns), values.reshape(len(values), -1).T, strict=False))


@cache
def _names(pattern: str, rows: tuple[str, ...], columns: tuple[str, ...]) -> list[str]:
    return [pattern.format(row, column) for row in rows for column in columns]
