"""Where in the road's width the car is: lane changes, overtakes, swerves and wander."""

import numpy as np
from numpy.random import Generator

from roadpulse.arrays import Floats
from roadpulse.labels import Span
from simulator.physics.chance import deal, either_side, stream, undulation
from simulator.physics.driver import TICK_S
from simulator.physics.road import OBSTACLE_CLEARANCE_M, Road

SLOWEST_MPS = 5.5  # for a manoeuvre
STEEPEST = 0.2  # sideways over forward distance
HARDEST_MPS2 = 4.0
WANDER_PERIODS_S = (1.8, 30.0)


def side_name(side: float) -> str:
    return "left" if side > 0 else "right"


def _shift(rng: Generator, part: Floats) -> Floats:
    """From 0 to 1. Drivers steer out and back unequally, and more or less abruptly."""
    part = np.clip(part, 0, 1) ** rng.uniform(0.75, 1.2)
    gentle = part - np.sin(2 * np.pi * part) / (2 * np.pi)
    abrupt = part**3 * (10 - 15 * part + 6 * part**2)
    return np.asarray(gentle + rng.uniform(0, 1.5) * (abrupt - gentle))


class Steering:
    """Plans on construction. `left_m` and `lane` go by ticks, and `labels` count from tick 0."""

    def __init__(self, road: Road, seed: int, along_m: Floats, obstacle: bool) -> None:
        self.labels: list[Span] = []
        self.lane = np.zeros(len(along_m), dtype=np.intp)
        self._road, self._along_m, self._rng = road, along_m, stream(seed, "steering")
        self._speed_mps = np.gradient(along_m, TICK_S)
        self._steps_m = np.zeros(len(along_m))
        self._obstacle_m = road.obstacle_m if obstacle else np.inf
        self._lane_m = stream(road.seed, "lanes").uniform(3.0, 3.75)
        self._off_centre_m = 0.0
        if self._obstacle_m < along_m[-1] - OBSTACLE_CLEARANCE_M / 2:
            ticks = self._ticks(3.0, 4.0)
            self._swerve(int(along_m.searchsorted(self._obstacle_m)) - ticks // 2, ticks, 1)
        self._plan()
        rng = stream(seed, "wander")
        rolling_s = np.cumsum(np.minimum(self._speed_mps / 10, 1)) * TICK_S
        wander_m = rng.uniform(*road.scene.wander_m) * undulation(
            rng, rolling_s, WANDER_PERIODS_S, road.scene.steadiness
        )
        self.left_m: Floats = np.cumsum(self._steps_m) + wander_m

    def _ticks(self, low_s: float, high_s: float) -> int:
        return round(self._rng.uniform(low_s, high_s) / TICK_S)

    def _plan(self) -> None:
        scene, tick = self._road.scene, 0
        for name in deal(self._rng, scene.manoeuvres):
            tick += self._ticks(*scene.manoeuvre_gap_s)
            shortest_s, longest_s = scene.lane_change_s
            likeliest_s = 0.35 * shortest_s + 0.65 * longest_s
            out, back = (self._rng.triangular(shortest_s, likeliest_s, longest_s, 2) / TICK_S).astype(int)
            passing, swerve = self._ticks(2.0, 1.2 * longest_s), self._ticks(2.2, 4.5)
            ticks = {"lane_change": out, "overtake": out + passing + back, "avoidance": swerve}[name]
            while tick + ticks < len(self.lane) and not self._has_room(tick, ticks, min(out, back)):
                tick += 20
            if tick + ticks >= len(self.lane):
                return
            lane = self.lane[tick]
            side = 1 if lane == 0 else -1 if lane == scene.lanes - 1 else either_side(self._rng)
            if name == "avoidance":
                self._swerve(tick, ticks, either_side(self._rng))
            elif name == "overtake" and lane < scene.lanes - 1:
                self._change_lane(tick, out, 1)
                self._change_lane(tick + out + passing, back, -1)
                self._label(tick, ticks, "overtake")
            else:
                self._change_lane(tick, out, side)
                ticks = out
            tick += ticks

    def _has_room(self, tick: int, ticks: int, shift_ticks: int) -> bool:
        start_m, end_m = self._along_m[[tick, tick + ticks]]
        slowest_mps = max(SLOWEST_MPS, self._lane_m / STEEPEST / (shift_ticks * TICK_S))
        return bool(
            self._speed_mps[tick : tick + ticks].min() > slowest_mps
            and self._road.is_clear(start_m - 25, end_m + 25)
            and not start_m - 2 * OBSTACLE_CLEARANCE_M < self._obstacle_m < end_m + 2 * OBSTACLE_CLEARANCE_M
        )

    def _move(self, tick: int, ticks: int, left_m: float) -> None:
        along_m = self._along_m[tick : tick + ticks + 1]
        part = (along_m - along_m[0]) / (along_m[-1] - along_m[0])
        self._steps_m[tick + 1 : tick + len(part)] += left_m * np.diff(_shift(self._rng, part))

    def _change_lane(self, tick: int, ticks: int, side: int) -> None:
        off_centre_m = self._rng.normal(0, 0.2)
        self._move(tick, ticks, side * self._lane_m + off_centre_m - self._off_centre_m)
        self._off_centre_m = off_centre_m
        self.lane[tick + ticks // 2 :] += side
        self._label(tick, ticks, f"lane_change_{side_name(side)}")

    def _swerve(self, tick: int, ticks: int, side: int) -> None:
        """Out and straight back. The halves overlap, as the wheel swings through without a rest."""
        half = round(ticks * self._rng.uniform(0.54, 0.62))
        length_m = self._along_m[tick + half] - self._along_m[tick]
        widest_m = min(HARDEST_MPS2 * (half * TICK_S) ** 2 / (2 * np.pi), 0.6 * STEEPEST * length_m)
        left_m = side * min(self._rng.uniform(0.9, 2.2), widest_m)
        self._move(tick, half, left_m)
        self._move(tick + ticks - half, half, -left_m)
        self._label(tick, ticks, f"avoidance_{side_name(side)}")

    def _label(self, tick: int, ticks: int, label: str) -> None:
        self.labels.append(Span(float(tick * TICK_S), float((tick + ticks) * TICK_S), "manoeuvre", label))
