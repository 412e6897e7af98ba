"""Examples for the starter's manoeuvre network, from more kinds of road and driver than the scenes hold.

Only the path is simulated, which is far quicker. Noise stands in for the car's shaking.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from edge_infer.manoeuvres.shapes import CLASSES, ENDED_AGO_S, UNSURE_AGO_S
from edge_infer.manoeuvres.windows import TICK_S, Slider, features
from edge_infer.resample import Grid
from roadpulse.arrays import Floats
from roadpulse.labels import Span
from simulator.physics.chance import either_side, log_uniform, stream
from simulator.physics.driver import TICK_S as STEP_S
from simulator.physics.road import Road
from simulator.physics.scenes import SCENES, Scene
from simulator.physics.sensors import half_forgotten
from simulator.physics.trajectory import Trajectory, route

MINUTES = 10
DRIVERS = 2  # for each path
FIRST_SEED = 1_000_000  # far from any that is tested on
STYLES = ("town", "town", "town", "streets", "plain", "plain", *("motorway",) * 7)
SLOW = ("town", "streets")
STEPS_PER_TICK = round(TICK_S / STEP_S)


def examples(number: int) -> Iterator[tuple[Floats, Floats]]:
    """Inputs, and targets: the class, the time since the end, and the length's logarithm."""
    seed, style = FIRST_SEED + number, STYLES[number % len(STYLES)]
    rng = stream(seed, "lesson")
    road, path, spans = route(Road(seed, 0, _scene(rng, style)), seed, MINUTES, 0.0)
    for _ in range(DRIVERS):
        has_speed = rng.random() < (0.6 if style in SLOW else 0.9)
        # Without a speed, a slow car's wide swing cannot be told from a faster one's.
        widest = 3.0 if style in SLOW and not has_speed else 1.2
        yaw_radps, own_spans = _steered(rng, path, [span for span in spans if span.label in CLASSES], widest)
        yaw_radps += _untidiness(rng, road, path, own_spans, yaw_radps, style in (*SLOW, "plain"))
        yield _labelled(rng, _sensed(rng, path, yaw_radps, has_speed), own_spans)


def _scene(rng: Generator, style: str) -> Scene:
    scene, slow = SCENES[style], style in SLOW
    tighter, shorter = log_uniform(rng, 0.55 if slow else 0.75, 1.4), log_uniform(rng, 0.65, 1.3)
    swerves = ("avoidance",) if slow or rng.random() < 0.35 else ()
    return replace(
        scene,
        events=scene.events if rng.random() < 0.2 else (),
        bend_radius_m=(tighter * scene.bend_radius_m[0], tighter * scene.bend_radius_m[1]),
        bend_m=(shorter * scene.bend_m[0], shorter * scene.bend_m[1]),
        transition_m=(shorter * scene.transition_m[0], shorter * scene.transition_m[1]),
        manoeuvres=("lane_change", "lane_change", "overtake", *swerves),
        manoeuvre_gap_s=(0.5, rng.uniform(8, 40)) if slow else (4, 70 if style == "plain" else 45),
        lane_change_s=(1.8, rng.uniform(2.8, 7.5)) if slow else (3, rng.uniform(7.5, 11)),
        lanes=4,
        wander_m=(0.08, 0.28),
        steadiness=rng.uniform(1.0, 1.6),
    )


def _noise(rng: Generator, count: int, smooth_s: float, forget_s: float | None = None) -> Floats:
    """Of unit variance, at the path's rate."""
    white = rng.standard_normal(count)
    noise = gaussian_filter1d(white, smooth_s / STEP_S)
    if forget_s:
        noise -= gaussian_filter1d(white, forget_s / STEP_S)
    return np.asarray(noise / noise.std())


def _steered(rng: Generator, path: Trajectory, spans: list[Span], widest: float) -> tuple[Floats, list[Span]]:
    """The yaw rate once the moves sideways have a width and a rhythm of their own, and their new times."""
    own_time_s = path.time_s + np.cumsum(_noise(rng, len(path), 0.7, 3.0)) * STEP_S * rng.uniform(0, 0.2)
    left_m = np.interp(own_time_s, path.time_s, path.left_m) * log_uniform(rng, 0.88, widest)
    # Some drivers steer out briskly and settle slowly.
    settling_s, settling = rng.uniform(0.4, 1.3), rng.uniform(0.3, 0.8) * (rng.random() < 0.3)
    left_m += settling * (lfilter([STEP_S / settling_s], [1, STEP_S / settling_s - 1], left_m) - left_m)
    more_mps = gaussian_filter1d(np.gradient(left_m - path.left_m, STEP_S), 2.5)
    edges_s = np.interp(
        np.reshape([span[:2] for span in spans], (-1, 2)), np.maximum.accumulate(own_time_s), path.time_s
    )
    return (
        np.gradient(path.heading_rad + more_mps / np.maximum(path.speed_mps, 4), STEP_S),
        [
            span._replace(start=start, end=end + settling * settling_s)
            for span, (start, end) in zip(spans, edges_s, strict=True)
        ],
    )


def _untidiness(
    rng: Generator, road: Road, path: Trajectory, spans: list[Span], yaw_radps: Floats, winding: bool
) -> Floats:
    """The yaw rate that real roads and drivers add to clothoids and smooth shifts."""
    count, speed_mps = len(path), path.speed_mps
    # Drivers correct in bursts, and hunt for the line through a curve.
    sideways_mps2 = _noise(rng, count, rng.uniform(0.2, 0.6), 1.5) * np.exp(0.5 * _noise(rng, count, 2.0))
    sideways_mps2 *= log_uniform(rng, 0.01, 0.14 if winding else 0.06)
    curve_radps = speed_mps * np.interp(path.along_m, road.along_m, road.curvature_per_m)
    hunting = rng.uniform(0, 0.3 if winding else 0.08) * _noise(rng, count, rng.uniform(0.25, 0.9))
    # Old roads have kinks: brief bends of a few degrees.
    for _ in range(int(rng.uniform(0, 3.5 if winding else 0.2) * MINUTES)):
        lobe = np.hanning(int(log_uniform(rng, 1.5, 9) / STEP_S)) * log_uniform(rng, 0.15, 1.8)
        first = int(rng.integers(count - len(lobe)))
        sideways_mps2[first : first + len(lobe)] += either_side(rng) * lobe
    extra_radps = hunting * curve_radps + sideways_mps2 * np.minimum(speed_mps / 4, 1) / np.maximum(
        speed_mps, 6
    )
    # After a brisk manoeuvre the heading is seldom quite restored, or only slowly.
    for span in spans if winding else ():
        first, last = int(span.start / STEP_S), int(span.end / STEP_S)
        size_radps = rng.normal(0, 0.1) * np.ptp(yaw_radps[first : last + 1])
        first = (first + last) // 2
        rows = extra_radps[first : first + int((last - first) * rng.uniform(1, 3))]
        rows += size_radps * np.hanning(len(rows))
    return np.asarray(extra_radps)


def _sensed(rng: Generator, path: Trajectory, yaw_radps: Floats, has_speed: bool) -> Grid:
    count = len(path)
    if rng.random() < 0.4:
        yaw_radps = half_forgotten(yaw_radps, 1 / STEP_S, log_uniform(rng, 2.5, 20))
    shaking_radps = log_uniform(rng, 0.0005, 0.01) * np.exp(0.5 * _noise(rng, count, 1.0))
    knocks_radps = gaussian_filter1d((rng.random(count) < 2e-4) * rng.normal(0, 2, count), 2)
    yaw_radps = yaw_radps + rng.normal(rng.normal(0, 0.006), shaking_radps) + knocks_radps
    ends = np.arange(STEPS_PER_TICK, count, STEPS_PER_TICK)
    time_s, means_radps = path.time_s[ends], yaw_radps[: ends[-1]].reshape(-1, STEPS_PER_TICK).mean(axis=1)
    speed_mps = np.interp(time_s - rng.uniform(0, 1.8), path.time_s, path.speed_mps)
    speed_mps += log_uniform(rng, 0.05, 0.4) * _noise(rng, len(ends), 0.1) if has_speed else np.nan
    return Grid(time_s, time_s, means_radps[:, None], speed_mps, speed_mps, np.ones(len(ends), bool))


def _labelled(rng: Generator, ticks: Grid, spans: list[Span]) -> tuple[Floats, Floats]:
    cut = int(rng.integers(200, len(ticks) - 200))  # a gap, to teach it a stretch's first seconds
    pieces = [windows for part in (ticks[:cut], ticks[cut:]) if (windows := Slider().feed(part))]
    now_s = np.concatenate([windows.time_s for windows in pieces])
    targets = np.zeros((len(now_s), 3))
    for span in spans:
        targets[(now_s > span.end + UNSURE_AGO_S[0]) & (now_s < span.end + UNSURE_AGO_S[1]), 0] = -1
    for start_s, end_s, _, label in spans:
        if not start_s < ticks.time_s[cut] < end_s + UNSURE_AGO_S[1] and start_s < end_s:
            rows = (now_s >= end_s + ENDED_AGO_S[0]) & (now_s <= end_s + ENDED_AGO_S[1])
            targets[rows] = CLASSES.index(label), 0, np.log(end_s - start_s)
            targets[rows, 1] = now_s[rows] - end_s
    sure = targets[:, 0] >= 0
    return np.vstack([features(windows) for windows in pieces])[sure], targets[sure]
