"""Roughness, which needs no labels: an estimated IRI and the ISO 2631 weighted acceleration."""

import math
from typing import NamedTuple

import numpy as np

from edge_infer.detector import Detection
from edge_infer.motion import Motion, Sensors
from edge_infer.resample import Grid, Resampler
from roadpulse.arrays import Bools, Floats
from roadpulse.errors import RoadpulseError
from roadpulse.model import Part

SEGMENT_M = 100.0
SHORTEST_M = 40.0
SLOWEST_MPS = 4.0
BRAKING_MPS = 1.5  # lost within one second
REFERENCE_MPS = 50 / 3.6
BAND_EDGES_HZ = np.array([0.5, 1.0, 2.0, 4.0, 8.0, 20.0])
POINTS_PER_CYCLE = 2.5
TAPER_S = 0.3
FLOOR_MPS2 = 1e-3


class Segment(NamedTuple):
    ready_s: float
    start_s: float
    end_s: float
    speed_mps: float
    levels_mps2: Floats  # the vertical acceleration's RMS in each band
    weighted_mps2: float


class Segments:
    """Cuts a stretch into segments of steady driving, and measures each."""

    def __init__(self, bandwidth_hz: float, sensors: Sensors) -> None:
        self._rate_hz = POINTS_PER_CYCLE * bandwidth_hz
        self._edges_hz = BAND_EDGES_HZ[bandwidth_hz >= BAND_EDGES_HZ]
        self._resampler = Resampler(sensors.rate_hz, self._rate_hz, bandwidth_hz)
        self._last_second_mps = np.zeros(round(self._rate_hz))
        self._open: list[Grid] = []

    def feed(self, motion: Motion) -> list[Segment]:
        return self._cut(self._resampler.feed(motion, motion.accel_mps2[:, 2:]))

    def flush(self) -> list[Segment]:
        return self._cut(self._resampler.flush()) + self._close(math.inf)

    def _cut(self, rows: Grid) -> list[Segment]:
        speeds_mps = np.concatenate([self._last_second_mps, rows.speed_mps])
        self._last_second_mps = speeds_mps[len(rows) :]
        steady = (rows.speed_mps >= SLOWEST_MPS) & (speeds_mps[: len(rows)] - rows.speed_mps < BRAKING_MPS)
        ends = np.flatnonzero(np.diff(steady, append=~steady[-1:])) + 1
        segments, first = [], 0
        while first < len(rows):
            last = ends[ends.searchsorted(first, "right")]
            if steady[first]:
                start_m = (self._open[0] if self._open else rows[first:]).distance_m[0]
                last = min(last, rows.distance_m.searchsorted(start_m + SEGMENT_M))
                self._open.append(rows[first:last])
            if not steady[first] or last < len(rows):
                segments += self._close(rows.ready_s[last if steady[first] else first])
            first = int(last)
        return segments

    def _close(self, ready_s: float) -> list[Segment]:
        pieces, self._open = self._open, []
        if not pieces or (rows := Grid.join(pieces)).distance_m[-1] - rows.distance_m[0] < SHORTEST_M:
            return []
        count = len(rows)
        ramp = np.minimum(np.arange(1, count + 1), np.arange(count, 0, -1)) / (TAPER_S * self._rate_hz)
        taper = np.minimum(ramp, 1.0)
        spectrum = np.fft.rfft((rows.signals[:, 0] - rows.signals[:, 0].mean()) * taper)
        power = 2 * np.abs(spectrum) ** 2 / (count * (taper @ taper))
        step_hz = self._rate_hz / count
        hz = np.arange(len(power), dtype=np.float64) * step_hz
        below = np.interp(self._edges_hz, hz + step_hz / 2, np.cumsum(power))
        levels_mps2 = np.sqrt(np.diff(below) + FLOOR_MPS2**2)
        end_s, weighted_mps2 = rows.time_s[-1] + 1 / self._rate_hz, math.sqrt(power @ weighting_wk(hz) ** 2)
        return [Segment(ready_s, rows.time_s[0], end_s, rows.speed_mps.mean(), levels_mps2, weighted_mps2)]


def weighting_wk(hz: Floats) -> Floats:
    """ISO 2631-1's weighting for a seated person's vertical vibration."""

    def quadratic(corner_hz: float, q: float) -> Floats:
        return np.hypot(1 - (hz / corner_hz) ** 2, hz / (q * corner_hz))

    band = (hz / 0.4) ** 2 / quadratic(0.4, 0.5**0.5) / quadratic(100, 0.5**0.5)
    transition = np.hypot(1, hz / 12.5) / quadratic(12.5, 0.63)
    step = (2.37 / 3.35) ** 2 * quadratic(2.37, 0.91) / quadratic(3.35, 0.91)
    return band * transition * step


def terms(levels_mps2: Floats, speed_mps: float) -> tuple[float, Floats]:
    """The log of the overall level, and the terms whose weighted sum corrects it to the log of the IRI.

    The terms hold only speed and the spectrum's shape, so a road twice as uneven reads twice as much.
    """
    logs, pace = np.log(levels_mps2), math.log(speed_mps / REFERENCE_MPS)
    shape = logs - logs.mean()
    return float(logs.mean()), np.concatenate([[1.0, pace, pace * pace], shape, pace * shape])


def estimated_iri(part: Part, levels_mps2: Floats, speed_mps: float) -> float:
    level, corrections = terms(levels_mps2, speed_mps)
    return float(part.settings["gain"] * math.exp(level + corrections @ part.arrays["weights"]))


class RoughnessDetector:
    def __init__(self, part: Part, sensors: Sensors) -> None:
        self._part, self._segments = part, Segments(part.bandwidth_hz, sensors)

    def feed(self, motion: Motion) -> list[Detection]:
        return [self._detection(segment) for segment in self._segments.feed(motion)]

    def flush(self) -> list[Detection]:
        return [self._detection(segment) for segment in self._segments.flush()]

    def assesses(self, motion: Motion) -> Bools:
        return motion.speed_mps >= SLOWEST_MPS

    def _detection(self, segment: Segment) -> Detection:
        extras = {"value": round(estimated_iri(self._part, segment.levels_mps2, segment.speed_mps), 2)}
        if self._part.bandwidth_hz >= BAND_EDGES_HZ[-1]:
            # On a usual road, vibration power grows in step with speed.
            extras["comfort_mps2"] = round(
                segment.weighted_mps2 * math.sqrt(REFERENCE_MPS / segment.speed_mps), 3
            )
        return Detection(
            segment.ready_s, "roughness", "estimated_iri", None, segment.start_s, segment.end_s, extras
        )


detector = RoughnessDetector


def self_test(part: Part) -> None:
    level, corrections = terms(part.arrays["test_levels"], REFERENCE_MPS / 2)
    if not math.isclose(
        level + corrections @ part.arrays["weights"], part.arrays["test_log_iri"], abs_tol=1e-6
    ):
        raise RoadpulseError(
            "The model's roughness fails its self-test on this machine. Fit and ship it again."
        )
