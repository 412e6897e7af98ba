"""Turns and U-turns: unbroken sweeps of the heading that are both large and tight."""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from edge_infer.detector import Detection
from edge_infer.manoeuvres.windows import TICK_S
from edge_infer.resample import Grid

SWEEPING_RADPS = math.radians(3.0)
SWEEPING_RADIUS_M = 70.0
SWEEPING_WITHOUT_SPEED_RADPS = math.radians(6.0)
ASSUMED_SPEED_MPS = 7.5
STANDING_MPS = 1.0
QUIET_S = 1.25  # of moving straight, to end a sweep
LONGEST_WAIT_S = 20.0  # standing in the middle of one
REVERSAL_RAD = math.radians(15.0)  # less than this against the sweep is a jolt
CORE_SHARE = 0.8  # of the angle: the part that gives the radius
LEAST_SWEEP_DEG = 25.0
MOST_SWEEP_DEG = 400.0  # more is a spiral ramp, or a broken gyroscope
MOST_TICKS = 480
SHORTEST_M = 3.0  # a car cannot turn on the spot, though a gyroscope's bias says so until it is learnt
SHORTEST_S = 1.0  # anything quicker is the sensor being knocked


class Limits(msgspec.Struct, frozen=True):
    turn_deg: float = 50.0
    u_turn_deg: float = 140.0
    radius_m: float = 32.0  # anything wider is a bend

    def label(self, angle_deg: float, radius_m: float) -> str:
        if abs(angle_deg) < self.turn_deg or radius_m > self.radius_m:
            return "none"
        name = "turn" if abs(angle_deg) < self.u_turn_deg else "u_turn"
        return f"{name}_{'left' if angle_deg > 0 else 'right'}"

    def confidence(self, angle_deg: float, radius_m: float) -> float:
        """One half on a limit, and nearly one well inside them all."""
        margins = (
            (abs(angle_deg) - self.turn_deg) / 7,
            abs(abs(angle_deg) - self.u_turn_deg) / 7,
            (self.radius_m - radius_m) / 4,
        )
        return min(0.99, 1 / (1 + math.exp(-min(margins))))


class Sweep(NamedTuple):
    ready_s: float
    start_s: float
    end_s: float
    angle_deg: float
    radius_m: float


class _Tick(NamedTuple):
    time_s: float
    angle_rad: float
    distance_m: float


class Sweeps:
    """Serves one stretch.

    A small sweep the other way just before counts against the angle, so that swinging wide makes no U-turn
    and going straight over a roundabout no turn.
    """

    def __init__(self) -> None:
        self._ticks: list[_Tick] = []
        self._kept = 0  # the ticks up to the last that went the sweep's way
        self._side = self._quiet_s = self._lead_in_rad = 0.0

    def feed(self, ticks: Grid) -> list[Sweep]:
        yaw_radps, unknown = ticks.signals[:, 0], np.isnan(ticks.speed_mps)
        speed_mps = np.where(unknown, ASSUMED_SPEED_MPS, ticks.speed_mps)
        least_radps = np.maximum(speed_mps / SWEEPING_RADIUS_M, SWEEPING_RADPS)
        least_radps[unknown] = SWEEPING_WITHOUT_SPEED_RADPS
        sides = np.sign(yaw_radps) * (np.abs(yaw_radps) > least_radps)
        rows = np.column_stack([sides, ticks.ready_s, ticks.time_s, yaw_radps * TICK_S, speed_mps * TICK_S])
        sweeps = []
        for side, ready_s, time_s, angle_rad, distance_m in rows.tolist():
            if side or self._ticks:
                sweeps += self._step(side, ready_s, _Tick(time_s, angle_rad, distance_m))
        return sweeps

    def flush(self) -> list[Sweep]:
        return self._close(0.0) if self._ticks else []

    def _step(self, side: float, ready_s: float, tick: _Tick) -> list[Sweep]:
        if not self._ticks:
            self._side = side
        self._ticks.append(tick)
        if side == self._side and len(self._ticks) < MOST_TICKS:
            self._kept, self._quiet_s = len(self._ticks), 0.0
            return []
        self._quiet_s += (
            TICK_S if tick.distance_m > STANDING_MPS * TICK_S else TICK_S * QUIET_S / LONGEST_WAIT_S
        )
        since = self._ticks[self._kept :]
        reversed_ = side and abs(sum(tick.angle_rad for tick in since)) > REVERSAL_RAD
        if not reversed_ and self._quiet_s < QUIET_S:
            return []
        sweeps = self._close(ready_s)
        if side:
            self._ticks, self._kept, self._side = since, len(since), side
        else:
            self._lead_in_rad = 0.0
        return sweeps

    def _close(self, ready_s: float) -> list[Sweep]:
        ticks, self._ticks, self._quiet_s = self._ticks[: self._kept], [], 0.0
        own_rad = sum(tick.angle_rad for tick in ticks)
        angle_deg = math.degrees(own_rad + self._lead_in_rad)
        self._lead_in_rad = math.radians(angle_deg) if abs(angle_deg) < Limits().turn_deg else 0.0
        driven = len(ticks) * TICK_S > SHORTEST_S and sum(tick.distance_m for tick in ticks) > SHORTEST_M
        if not driven or not LEAST_SWEEP_DEG < self._side * angle_deg < MOST_SWEEP_DEG:
            return []
        core_rad = core_m = 0.0
        for tick in sorted(ticks, key=lambda tick: -self._side * tick.angle_rad / (tick.distance_m + 0.01)):
            if core_rad < CORE_SHARE * abs(own_rad):
                core_rad, core_m = core_rad + abs(tick.angle_rad), core_m + tick.distance_m
        return [Sweep(ready_s, ticks[0].time_s - TICK_S, ticks[-1].time_s, angle_deg, core_m / core_rad)]


def turns_among(sweeps: list[Sweep], limits: Limits) -> list[Detection]:
    return [
        Detection(
            *(ready_s, "manoeuvre", label, limits.confidence(angle_deg, radius_m), start_s, end_s),
            {"angle_deg": round(angle_deg, 1)},
        )
        for ready_s, start_s, end_s, angle_deg, radius_m in sweeps
        if (label := limits.label(angle_deg, radius_m)) != "none"
    ]
