"""From samples to motion: gaps, GPS, the vehicle frame and the distance driven."""

from collections.abc import Iterable
from itertools import groupby, pairwise

import numpy as np

from edge_infer.gps import Gps
from edge_infer.motion import Motion, Sensors
from edge_infer.mounting import EPOCH_S, Mounting
from roadpulse.arrays import Floats
from roadpulse.calibration import Calibration
from roadpulse.errors import RoadpulseError
from roadpulse.samples import Samples

OPENING_S = 2.0  # held back once, to learn the rate and a first "up"
GAP_PERIODS = 5.0
SHORTEST_GAP_S = 0.06
LASTING_S = 60.0  # a shorter mounting was the phone on its way to the holder
ENOUGH_FORWARD_EVIDENCE = 300.0
POSSIBLE_GRAVITY_MPS2 = (5.0, 20.0)


def rate_hz(time_s: Floats) -> float:
    """From the mean step less the longest tenth: gaps spoil a mean, and bursts a median."""
    steps_s = np.sort(np.diff(time_s))
    usual_s = steps_s[steps_s <= 3 * steps_s[int(0.9 * (len(steps_s) - 1))]]
    return float(1 / usual_s.mean())


def gap_s(rate_hz: float) -> float:
    """A longer step between two samples is a gap."""
    return max(SHORTEST_GAP_S, GAP_PERIODS / rate_hz)


def _check_gravity(accel_mps2: Floats) -> None:
    """Zeros pass: a sensor that is stuck for a while must not cost the rest of the drive."""
    sizes = np.sort(np.linalg.norm(accel_mps2[accel_mps2.any(axis=1)], axis=1))
    if len(sizes) and not POSSIBLE_GRAVITY_MPS2[0] < sizes[len(sizes) // 2] < POSSIBLE_GRAVITY_MPS2[1]:
        raise RoadpulseError(
            f"The first accelerations measure {sizes[len(sizes) // 2]:.3g}, not about 9.8. "
            "Give them in m/s², with gravity."
        )


class Frontend:
    """Gives the same rows whatever the block size, each as soon as the next fix has settled it.

    `utc_offset_s` holds until the samples bring a GPS time: 0 if the timestamps are UTC, None if unknown.
    """

    def __init__(self, calibration: Calibration | None = None, utc_offset_s: float | None = 0.0) -> None:
        self.sensors: Sensors | None = None
        self.mounting: Mounting | None = None
        self.distance_m = 0.0
        self._start = calibration or Calibration()
        self._gps = Gps(utc_offset_s)
        self._waiting: list[Samples] = []
        self._epoch: list[list[Floats]] = []  # pieces of the columns that the mounting learns from
        self._epoch_end_s = self._fed_s = self._released_s = -np.inf
        self._stretch = 0
        self._speedless: bool | None = None

    @property
    def calibration(self) -> Calibration:
        """As learnt so far: what the next drive should start from."""
        return self.mounting.calibration() if self.mounting else self._start

    def feed(self, samples: Samples) -> list[Motion]:
        """One Motion for each stretch that the newly settled rows touch."""
        if not len(samples):
            return []
        if not (np.diff(samples.time_s, prepend=self._fed_s) > 0).all():
            raise RoadpulseError("Sample times must rise. Sort the samples and drop repeated times.")
        if not all(
            np.isfinite(axes).all() for axes in (samples.accel_mps2, samples.gyro_radps) if axes is not None
        ):
            raise RoadpulseError("A sample lacks an acceleration or a rotation rate. Leave such rows out.")
        self._fed_s = samples.time_s[-1]
        self._gps.add(samples)
        self._waiting.append(samples)
        if self.sensors is None and self._fed_s - self._waiting[0].time_s[0] <= OPENING_S:
            return []
        return self._release(self._gps.settled_until_s(self._fed_s))

    def flush(self) -> list[Motion]:
        """At the end of the drive."""
        enough = sum(map(len, self._waiting)) > (0 if self.sensors else 1)
        return self._release(np.inf) if enough else []

    def _release(self, until_s: float) -> list[Motion]:
        waiting = Samples.join(self._waiting)
        if self.sensors is None or self.mounting is None:
            opening = waiting[
                : int(np.searchsorted(waiting.time_s, waiting.time_s[0] + OPENING_S, "right")) + 1
            ]
            _check_gravity(opening.accel_mps2)
            self.sensors = Sensors(rate_hz(opening.time_s), opening.gyro_radps is not None)
            self.mounting = Mounting(self._start, opening.accel_mps2)
            self._released_s = waiting.time_s[0]
        count = int(np.searchsorted(waiting.time_s, until_s, side="right"))
        self._waiting = [waiting[count:]]
        return self._convert(waiting[:count], self.sensors, self.mounting) if count else []

    def _convert(self, samples: Samples, sensors: Sensors, mounting: Mounting) -> list[Motion]:
        time_s = samples.time_s
        steps_s = np.diff(time_s, prepend=self._released_s)
        self._released_s = time_s[-1]
        speed_mps = self._gps.speed_mps.take(time_s)
        # Implicit Euler, as in the paper. The carry goes inside the sum so that blocks round alike.
        steps_m = np.where(np.isnan(speed_mps), 0.0, speed_mps * np.minimum(steps_s, EPOCH_S))
        steps_m[0] += self.distance_m
        distance_m = np.cumsum(steps_m)
        self.distance_m = float(distance_m[-1])
        motion = Motion(
            0,
            time_s,
            np.empty(samples.accel_mps2.shape),
            None if samples.gyro_radps is None else np.empty(samples.gyro_radps.shape),
            np.empty(len(time_s), dtype=bool),
            speed_mps,
            distance_m,
            *self._gps.positions(time_s),
            self._gps.utc_offsets_s(samples),
        )
        speedless = np.isnan(speed_mps)
        before = speedless[0] if self._speedless is None else self._speedless
        self._speedless = speedless[-1]
        breaks = (steps_s > gap_s(sensors.rate_hz)) | np.diff(speedless, prepend=before)
        breaks[self._rotate(samples, motion, mounting)] = True
        motions = []
        for first, last in pairwise(np.union1d(np.flatnonzero(breaks), [0, len(time_s)]).tolist()):
            self._stretch += int(breaks[first])
            motions.append(Motion(**{**vars(motion[first:last]), "stretch": self._stretch}))
        return motions

    def _rotate(self, samples: Samples, into: Motion, mounting: Mounting) -> list[int]:
        """Fills in the vehicle frame, learning at each epoch's end. Gives the rows that follow a move."""
        moved, first = [], 0
        gyro = [] if samples.gyro_radps is None else [samples.gyro_radps]
        columns = [samples.time_s, into.speed_mps, samples.accel_mps2, *gyro]
        while first < len(samples):
            if samples.time_s[first] >= self._epoch_end_s:
                if self._close_epoch(mounting):
                    moved.append(first)
                self._epoch_end_s = samples.time_s[first] + EPOCH_S
            rows = slice(first, int(samples.time_s.searchsorted(self._epoch_end_s)))
            np.matmul(samples.accel_mps2[rows], mounting.rotation.T, out=into.accel_mps2[rows])
            if samples.gyro_radps is not None and into.gyro_radps is not None:
                unbiased_radps = samples.gyro_radps[rows] - mounting.gyro_bias_radps
                np.matmul(unbiased_radps, mounting.rotation.T, out=into.gyro_radps[rows])
            into.forward_known[rows] = mounting.forward_known
            self._epoch.append([column[rows] for column in columns])
            first = rows.stop
        return moved

    def _close_epoch(self, mounting: Mounting) -> bool:
        moves = mounting.moves
        if self._epoch:
            mounting.learn(*map(np.concatenate, zip(*self._epoch, strict=True)))
        self._epoch = []
        return mounting.moves > moves


def estimate_calibration(blocks: Iterable[Samples]) -> Calibration:
    """The first pass over a drive that stores no calibration: its first lasting mounting.

    It reads no further than it needs, and the block size does not matter.
    """
    frontend, best, moves = Frontend(), Calibration(), 0
    for piece in _pieces(blocks):
        frontend.feed(piece)
        if frontend.mounting and frontend.mounting.moves > moves:
            if best.up_evidence_s >= LASTING_S:
                return best
            moves = frontend.mounting.moves
        best = max(best, frontend.calibration, key=lambda calibration: calibration.up_evidence_s)
        if best.forward_evidence >= ENOUGH_FORWARD_EVIDENCE and best.up_evidence_s >= 10 * LASTING_S:
            return best
    frontend.flush()
    return max(frontend.calibration, best, key=lambda calibration: calibration.up_evidence_s)


def _pieces(blocks: Iterable[Samples]) -> Iterable[Samples]:
    """The same samples, cut at every fourth epoch of the clock."""

    def cut(block: Samples) -> Iterable[tuple[float, Samples]]:
        numbers = np.floor(block.time_s / (4 * EPOCH_S))
        edges = np.flatnonzero(np.diff(numbers, prepend=-np.inf, append=np.inf))
        return ((numbers[first], block[first:last]) for first, last in pairwise(edges))

    numbered = (piece for block in blocks if len(block) for piece in cut(block))
    return (
        Samples.join([piece for _, piece in group]) for _, group in groupby(numbered, lambda pair: pair[0])
    )


def stretches(blocks: Iterable[Samples], frontend: Frontend) -> list[Motion]:
    """A whole drive in the vehicle frame: one Motion for each gapless stretch."""
    motions = [motion for block in blocks for motion in frontend.feed(block)] + frontend.flush()
    return [Motion.join(list(group)) for _, group in groupby(motions, lambda motion: motion.stretch)]
