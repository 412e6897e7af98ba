"""Examples for the starter's manoeuvre network: far more kinds of road, driver and sensor than the scenes hold.

Only the path is simulated, which takes a fiftieth of the time. Noise stands in for the car's shaking.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from edge_infer.manoeuvres.shapes import CLASSES, ENDED_AGO_S, UNSURE_AGO_S
from edge_infer.manoeuvres.windows import TICK_S, Slider, features
from edge_infer.resample import Grid
from roadpulse.arrays import Floats
from simulator.physics import driver
from simulator.physics.chance import log_uniform, stream
from simulator.physics.road import Road
from simulator.physics.scenes import SCENES, Scene
from simulator.physics.sensors import half_forgotten
from simulator.physics.trajectory import route

MINUTES = 10
FIRST_SEED = 1_000_000  # far from any that is tested on
STYLES = (
    "town",
    "town",
    "town",
    "streets",
    "plain",
    "plain",
    "motorway",
    "motorway",
    "gentle",
    "gentle",
    "gentle",
)
PER_TICK = round(TICK_S / driver.TICK_S)


def examples(number: int) -> tuple[Floats, Floats]:
    """One drive's inputs, and its targets: the class, the time since the end, and the length's logarithm."""
    seed, style = FIRST_SEED + number, STYLES[number % len(STYLES)]
    rng = stream(seed, "lesson")
    _, path, spans = route(Road(seed, 0, _scene(rng, style)), seed, MINUTES, 0.0)
    has_speed = rng.random() < (0.6 if style in ("town", "streets") else 0.85)

    # Each driver's shifts get a width and a rhythm of their own.
    own_time_s = path.time_s + np.cumsum(_noise(rng, len(path), 0.7, 3.0)) * driver.TICK_S * rng.uniform(
        0, 0.22
    )
    widest = 1.2 if has_speed or style not in ("town", "streets") else 2.6
    left_m = np.interp(own_time_s, path.time_s, path.left_m) * log_uniform(rng, 0.88, widest)
    more_mps = gaussian_filter1d(np.gradient(left_m - path.left_m, driver.TICK_S), 3)
    yaw_radps = np.gradient(path.heading_rad + more_mps / np.maximum(path.speed_mps, 4), driver.TICK_S)
    yaw_radps = _sensed(rng, yaw_radps, path.speed_mps)

    ends = np.arange(PER_TICK, len(path), PER_TICK)
    time_s, means_radps = path.time_s[ends], yaw_radps[: ends[-1]].reshape(-1, PER_TICK).mean(axis=1)
    speed_mps = np.interp(time_s - rng.uniform(0, 1.8), path.time_s, path.speed_mps)
    speed_mps = np.abs(speed_mps + 0.15 * _noise(rng, len(ends), 0.05)) if has_speed else speed_mps * np.nan
    ticks = Grid(time_s, time_s, means_radps[:, None], speed_mps, speed_mps, np.ones(len(ends), bool))
    cut = int(rng.integers(200, len(ticks) - 200))  # a gap, to teach it a stretch's first seconds
    pieces = [windows for part in (ticks[:cut], ticks[cut:]) if (windows := Slider().feed(part))]
    now_s = np.concatenate([windows.time_s for windows in pieces])

    targets = np.zeros((len(now_s), 3))
    timed = [
        (*np.interp((span.start, span.end), np.maximum.accumulate(own_time_s), path.time_s), span.label)
        for span in spans
        if span.label in CLASSES
    ]
    for _, end_s, _ in timed:
        targets[(now_s > end_s + UNSURE_AGO_S[0]) & (now_s < end_s + UNSURE_AGO_S[1]), 0] = -1
    for start_s, end_s, label in timed:
        rows = (now_s >= end_s + ENDED_AGO_S[0]) & (now_s <= end_s + ENDED_AGO_S[1])
        targets[rows] = (
            -1 if start_s < time_s[cut] < end_s + 3 else CLASSES.index(label),
            0,
            np.log(end_s - start_s),
        )
        targets[rows, 1] = now_s[rows] - end_s
    sure = targets[:, 0] >= 0
    return np.vstack([features(windows) for windows in pieces])[sure], targets[sure]


def _scene(rng: Generator, style: str) -> Scene:
    scene = SCENES[style]
    slow = style in ("town", "streets")
    tighter, shorter = log_uniform(rng, 0.55, 1.3), log_uniform(rng, 0.6, 1.3)
    return replace(
        scene,
        events=scene.events if rng.random() < 0.3 else (),
        bend_radius_m=(tighter * scene.bend_radius_m[0], tighter * scene.bend_radius_m[1]),
        bend_m=(shorter * scene.bend_m[0], shorter * scene.bend_m[1]),
        transition_m=(shorter * scene.transition_m[0], shorter * scene.transition_m[1]),
        manoeuvres=("lane_change", "lane_change", "overtake", "avoidance")[
            : 4 if rng.random() < 0.4 + slow else 3
        ],
        manoeuvre_gap_s=(0.5, 22) if slow else (4, 50),
        lane_change_s=(2, rng.uniform(3.5, 7.5)) if slow else (3, rng.uniform(6.5, 11)),
        lanes=4,
        wander_m=(0.08, 0.3),
        steadiness=rng.uniform(1.0, 1.7),
    )


def _noise(rng: Generator, count: int, smooth_s: float, forget_s: float | None = None) -> Floats:
    """Of unit variance, at the path's rate."""
    white = rng.standard_normal(count)
    noise = gaussian_filter1d(white, smooth_s / driver.TICK_S)
    if forget_s:
        noise -= gaussian_filter1d(white, forget_s / driver.TICK_S)
    return np.asarray(noise / noise.std())


def _sensed(rng: Generator, yaw_radps: Floats, speed_mps: Floats) -> Floats:
    count = len(yaw_radps)
    # Slow cars steer more freely, and every driver does so in bursts.
    freedom = np.minimum(speed_mps / 4, 1) / np.maximum(speed_mps, 7) * np.exp(0.5 * _noise(rng, count, 2.0))
    yaw_radps = yaw_radps + log_uniform(rng, 0.005, 0.1) * freedom * _noise(
        rng, count, rng.uniform(0.2, 0.6), 1.5
    )
    if rng.random() < 0.35:
        yaw_radps = half_forgotten(yaw_radps, 1 / driver.TICK_S, log_uniform(rng, 2.5, 20))
    shaking = np.exp(0.5 * _noise(rng, count, 1.0)) * rng.standard_normal(count)
    knocks = (rng.random(count) < 2e-4) * rng.normal(0, 2, count)
    errors_radps = log_uniform(rng, 0.0005, 0.012) * shaking + gaussian_filter1d(knocks, 2)
    return np.asarray(yaw_radps + errors_radps + rng.normal(0, 0.006))
