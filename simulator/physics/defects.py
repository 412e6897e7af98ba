"""The five events, as shapes to add to both wheel tracks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from roadpulse.arrays import Floats
from simulator.physics.chance import log_uniform, smooth_step
from simulator.physics.surfaces import STEP_M

RAIL_GAUGE_M = 1.5


class Shape(NamedTuple):
    heights_m: Floats  # (2, n), left track first
    comfortable_kmh: float  # what a driver who has seen it slows to
    seen: float  # the share of drivers who do


def _along(length_m: float) -> Floats:
    return np.arange(round(length_m / STEP_M) + 1, dtype=np.float64) * STEP_M


def _plateau(along_m: Floats, start_m: float, length_m: float, up_m: float, down_m: float) -> Floats:
    return smooth_step((along_m - start_m) / up_m) * smooth_step((start_m + length_m - along_m) / down_m)


def _one_track(rng: Generator, heights_m: Floats, other: float = 0.0) -> Floats:
    return np.outer(rng.permutation([1.0, other]), heights_m)


def _both_tracks(rng: Generator, heights_m: Floats, skew_m: float) -> Floats:
    shift = round(rng.uniform(0, skew_m) / STEP_M)
    tracks_m = np.array([np.pad(heights_m, (shift, 0)), np.pad(heights_m, (0, shift))])
    return np.asarray(rng.permutation(tracks_m) * rng.uniform(0.88, 1.12, (2, 1)))


def _pothole(rng: Generator) -> Shape:
    length_m = log_uniform(rng, 0.45, 1.7)
    along_m = _along(length_m)
    walls_m = length_m * rng.uniform(0.05, 0.4, 2)
    floor = np.interp(along_m, np.linspace(0, length_m, 6), rng.uniform(0.75, 1.1, 6))
    hole_m = -log_uniform(rng, 0.038, 0.085) * floor * _plateau(along_m, 0, length_m, *walls_m)
    other = rng.uniform(0.2, 0.7) if rng.random() < 0.15 else 0.0
    return Shape(_one_track(rng, hole_m, other), rng.uniform(12, 30), 0.3)


def _manhole(rng: Generator) -> Shape:
    length_m = rng.uniform(0.55, 0.8)
    height_m = rng.uniform(0.012, 0.022) * (1 if rng.random() < 0.35 else -1)
    cover_m = height_m * _plateau(_along(length_m), 0, length_m, 0.03, 0.03)
    return Shape(_one_track(rng, cover_m), 50, 0.0)


def _light_damage(rng: Generator) -> Shape:
    """A few metres of cracks, fretting and thin patches."""
    length_m = rng.uniform(2.0, 5.0)
    along_m = _along(length_m)
    edges_m = np.cumsum(rng.uniform(0.2, 0.5, 25))
    steps_m = rng.uniform(0.003, 0.006) * rng.uniform(0.3, 1.5, 26) * (-1.0) ** np.arange(26) - 0.002
    broken_m = steps_m[edges_m.searchsorted(along_m)] * _plateau(along_m, 0, length_m, 0.05, 0.05)
    return Shape(rng.permutation(np.array([broken_m, rng.uniform(0, 0.9) * broken_m[::-1]])), 50, 0.0)


def _railway_crossing(rng: Generator) -> Shape:
    """One or two tracks: panels that lie unevenly, with a worn gap at each rail."""
    tracks, apron_m, pitch_m = int(rng.integers(1, 3)), rng.uniform(0.8, 1.5), rng.uniform(3.5, 4.2)
    length_m = 2 * apron_m + RAIL_GAUGE_M + (tracks - 1) * pitch_m
    along_m = _along(length_m)
    rails_m = (apron_m + np.add.outer(pitch_m * np.arange(tracks), [0, RAIL_GAUGE_M])).ravel()
    panels_m = rng.uniform(0.007, 0.016, len(rails_m) + 1) * rng.choice([-1, 1], len(rails_m) + 1)
    heights_m = panels_m[rails_m.searchsorted(along_m)] * _plateau(along_m, 0, length_m, 0.06, 0.06)
    heights_m += rng.uniform(-0.015, 0.03) * np.sin(np.pi * along_m / length_m) ** 2
    for rail_m in rails_m:
        gap_m = rng.uniform(0.25, 0.45)
        heights_m -= rng.uniform(0.015, 0.03) * _plateau(along_m, rail_m - gap_m / 2, gap_m, 0.04, 0.04)
    return Shape(_both_tracks(rng, heights_m, 0.15), rng.uniform(22, 45), 0.7)


def _speed_bump(rng: Generator) -> Shape:
    """From a rubber strip of 0.35 m through round humps to a flat-topped table of 7 m."""
    length_m = log_uniform(rng, 0.35, 7.0)
    along_m = _along(length_m)
    height_m = np.interp(length_m, (0.35, 1.0, 3.0), (0.042, 0.062, 0.088)) * rng.uniform(0.75, 1.3)
    if length_m > 4.5:
        outline = _plateau(along_m, 0, length_m, *rng.uniform(1.0, 1.8, 2))
    else:
        outline = np.abs(np.sin(np.pi * along_m / along_m[-1])) ** rng.uniform(0.8, 2.0)
    comfortable_kmh = np.interp(length_m, (0.35, 1.0, 4.0), (15, 14, 25))
    return Shape(_both_tracks(rng, height_m * outline, 0.12), float(comfortable_kmh), 1.0)


SHAPES: dict[str, Callable[[Generator], Shape]] = {
    "light_damage": _light_damage,
    "pothole": _pothole,
    "manhole": _manhole,
    "railway_crossing": _railway_crossing,
    "speed_bump": _speed_bump,
}
