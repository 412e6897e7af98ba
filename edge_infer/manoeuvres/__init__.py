"""Manoeuvres, from the yaw rate and, where there is one, the speed."""

import msgspec
import numpy as np

from edge_infer.detector import Detection
from edge_infer.manoeuvres.lanes import Lanes, first_lane
from edge_infer.manoeuvres.network import check_answers
from edge_infer.manoeuvres.shapes import CLASSES, USUAL_AGO_S, Judge, Shapes
from edge_infer.manoeuvres.ticks import Ticker
from edge_infer.manoeuvres.turns import Limits, Sweeps, turns_among
from edge_infer.manoeuvres.windows import TICK_S, Slider, signals
from edge_infer.motion import Motion, Sensors
from roadpulse.arrays import Bools
from roadpulse.model import Part

BANDWIDTH_HZ = 0.5 / TICK_S


class Settings(msgspec.Struct, frozen=True):
    threshold: float
    turns: Limits = Limits()
    own_lengths_s: dict[str, float] = {}  # the user's own classes, each with its usual length


class Manoeuvres:
    def __init__(self, part: Part) -> None:
        settings = msgspec.convert(part.settings, Settings)
        self._ticker, self._slider, self._sweeps = Ticker(TICK_S), Slider(), Sweeps()
        self._shapes = Shapes(Judge(part.arrays), settings.own_lengths_s, settings.threshold)
        self._limits = settings.turns
        self._lanes: Lanes | None = None
        self._first_s = self._last_s = 0.0

    def feed(self, motion: Motion) -> list[Detection]:
        if self._lanes is None:
            self._first_s = float(motion.time_s[0])
            self._lanes = Lanes(first_lane(float(motion.distance_m[0]), self._first_s))
        self._last_s = float(motion.time_s[-1])
        ticks = self._ticker.feed(motion, signals(motion))
        windows = self._slider.feed(ticks)
        found = turns_among(self._sweeps.feed(ticks), self._limits) + (
            self._shapes.feed(windows) if windows else []
        )
        return self._with_lanes(sorted(found, key=lambda one: one.ready_s))

    def flush(self) -> list[Detection]:
        windows = self._slider.flush(USUAL_AGO_S)
        found = (self._shapes.feed(windows) if windows else []) + self._shapes.flush()
        found = [
            one._replace(end_s=min(one.end_s, self._last_s)) for one in found if one.start_s < self._last_s
        ]
        return self._with_lanes(found + turns_among(self._sweeps.flush(), self._limits))

    def assesses(self, motion: Motion) -> Bools:
        return np.ones(len(motion), dtype=bool)

    def _with_lanes(self, found: list[Detection]) -> list[Detection]:
        """What began before the stretch was half made of padding, and is dropped."""
        assert self._lanes is not None
        seen = [one for one in found if one.start_s + one.end_s > 2 * self._first_s]
        return [
            laned
            for one in seen
            for laned in self._lanes.follow(one._replace(start_s=max(one.start_s, self._first_s)))
        ]


def detector(part: Part, sensors: Sensors) -> Manoeuvres:
    return Manoeuvres(part)


def self_test(part: Part) -> None:
    chances = Judge(part.arrays)(part.arrays["test_inputs"]).chances
    if chances.shape[1] != len(CLASSES) + len(msgspec.convert(part.settings, Settings).own_lengths_s):
        raise ValueError("its classes do not match its network")
    check_answers(chances, part.arrays)
