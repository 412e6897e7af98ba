"""How fast the road is driven: limits, bends, bumps and stops."""

import numpy as np
from numpy.random import Generator

from roadpulse.arrays import Floats
from simulator.physics.chance import log_uniform, stream, undulation
from simulator.physics.road import GRID_M, Road

TICK_S = 0.05
START_M = 10.0  # of the front axle, so that the rear one is on the road too
FIRST_WAIT_S = 6.0
SMOOTHING_S = 1.6
FASTEST = 1.5  # times the limit: no driver needs more road than this


def progress_m(road: Road, seed: int, time_s: Floats) -> Floats:
    """The front axle's place on the road at each tick. The car stands for the first seconds."""
    rng = stream(seed, "pace")
    first = round(START_M / GRID_M)
    pull_mps2, brake_mps2 = rng.uniform(0.9, 1.7), rng.uniform(1.2, 2.3)
    wish_mps, waits_s = _wishes(road, seed, rng)
    wish_mps[first], waits_s[first] = 0.0, FIRST_WAIT_S
    along_m, squares, waits_s = road.along_m[first:], wish_mps[first:] ** 2, waits_s[first:]
    # v² changes by at most 2·a a metre: a running minimum, forwards to pull and backwards to brake.
    squares = np.minimum.accumulate(squares - 2 * pull_mps2 * along_m) + 2 * pull_mps2 * along_m
    squares = (
        np.minimum.accumulate((squares + 2 * brake_mps2 * along_m)[::-1])[::-1] - 2 * brake_mps2 * along_m
    )
    speed_mps = np.sqrt(np.maximum(squares, 0))
    crossing_s = 2 * GRID_M / (speed_mps[:-1] + speed_mps[1:])
    leaves_s = np.cumsum(waits_s[:-1] + crossing_s) - crossing_s

    window = np.hanning(round(SMOOTHING_S / TICK_S) | 1)
    padded_s = time_s[0] + TICK_S * (np.arange(len(time_s) + len(window) - 1) - len(window) // 2)
    cell = np.maximum(leaves_s.searchsorted(padded_s) - 1, 0)
    inside_s = np.clip(padded_s - leaves_s[cell], 0, crossing_s[cell])
    gain_mps2 = (speed_mps[cell + 1] - speed_mps[cell]) / crossing_s[cell]
    exact_m = along_m[cell] + speed_mps[cell] * inside_s + gain_mps2 * inside_s**2 / 2
    return np.maximum.accumulate(np.convolve(exact_m, window / window.sum(), "valid"))


def _wishes(road: Road, seed: int, rng: Generator) -> tuple[Floats, Floats]:
    """On the road's grid: the highest speed that the driver wants, and how long the car waits."""
    along_m = road.along_m
    ends_m, limits_kmh = np.array([(section.end_m, section.limit_kmh) for section in road.sections]).T
    limit_mps = limits_kmh[np.minimum(ends_m.searchsorted(along_m), len(ends_m) - 1)] / 3.6
    knots_m = np.arange(0, road.length_m + 20, 10.0)
    scale_m = road.scene.limit_kmh[1]
    mood = np.interp(along_m, knots_m, undulation(rng, knots_m, (3 * scale_m, 25 * scale_m), 0.6))
    wish_mps = limit_mps * rng.uniform(0.88, 1.1) * (1 + 0.06 * mood)
    cornering_mps2, care = rng.uniform(1.6, 3.0), log_uniform(rng, 0.75, 1.3)
    wish_mps = np.minimum(wish_mps, np.sqrt(cornering_mps2 / (np.abs(road.curvature_per_m) + 1e-9)))

    rng = stream(seed, "braking")
    for defect in road.defects:
        slow_mps, sees = defect.shape.comfortable_kmh / 3.6 * care * log_uniform(rng, 0.6, 1.6), rng.random()
        if sees < defect.shape.seen:
            rows = slice(int((defect.start_m - 2) / GRID_M), int((defect.end_m + 3) / GRID_M))
            wish_mps[rows] = np.minimum(wish_mps[rows], slow_mps)

    rng, waits_s = stream(seed, "stops"), np.zeros(len(along_m))
    for junction in road.junctions:
        wait_s, gives_way, row = rng.uniform(3, 14), rng.random() < 0.25, int(junction.start_m / GRID_M)
        if row < len(along_m) and (junction.label == "stop" or gives_way):
            wish_mps[row], waits_s[row] = 0.0, wait_s if junction.label == "stop" else wait_s / 3
    return wish_mps, waits_s
