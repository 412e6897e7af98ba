"""The default method for events: an SVM over windows centred on shocks, and one finding for each."""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from edge_infer.detector import Detection
from edge_infer.events.choice import Chooser
from edge_infer.events.shocks import LEAST_SPEED_MPS, Shocks
from edge_infer.motion import Motion, Sensors
from edge_infer.snippets.extractor import Settings, self_test
from edge_infer.snippets.tape import known_speed_mps
from edge_infer.user_features import with_user_features
from edge_infer.windows import Windows
from roadpulse.arrays import Bools
from roadpulse.labels import NOTHING
from roadpulse.model import Part

__all__ = ["detector", "self_test"]

SEVERITY_AT_MPS = 30 / 3.6
SEVERITY_EXPONENT = 0.35
SEVERITY_SPEEDS_MPS = (3.0, 20.0)  # beyond these, the jolt hardly changes with speed
# A shock soon after a finding belongs to it: the rear axle, the far side of a hump, or the body settling.
AXLES_M = 4.5
SAME_CLASS_M = 7.5
HUMP_M = 10.0
HUMP_SHARE = 0.7  # of the jolt, below 4 Hz
LONGEST_S = 3.0
SETTLING_S = 1.5
WEAKER = 0.65
STRONGER = 1.7


class Shock(NamedTuple):
    time_s: float
    label: str
    jolt_mps2: float
    swell_mps2: float
    speed_mps: float

    def belongs_to(self, earlier: "Shock") -> bool:
        after_s, growth = self.time_s - earlier.time_s, self.jolt_mps2 / earlier.jolt_mps2
        if after_s > LONGEST_S or (growth > STRONGER and self.label != earlier.label):
            return False
        length_m = SAME_CLASS_M if self.label == earlier.label else AXLES_M
        if earlier.swell_mps2 > HUMP_SHARE * earlier.jolt_mps2:
            length_m = HUMP_M
        return after_s * self.speed_mps < length_m or (after_s < SETTLING_S and growth < WEAKER)

    @property
    def severity(self) -> float:
        """Peak-to-peak vertical acceleration below 20 Hz in m/s², as it would have been at 30 km/h."""
        slowest_mps, fastest_mps = SEVERITY_SPEEDS_MPS
        pace = min(max(self.speed_mps, slowest_mps), fastest_mps) / SEVERITY_AT_MPS
        return round(self.jolt_mps2 / math.pow(pace, SEVERITY_EXPONENT), 2)


class EventDetector:
    def __init__(self, part: Part, sensors: Sensors) -> None:
        settings = msgspec.convert(part.settings, Settings)
        self._choose = Chooser(part)
        self._extractor = with_user_features(Shocks(settings, sensors), settings.user_features)
        self._columns = [
            self._extractor.names.index(name) for name in ("shake_range", "swell_range", "speed")
        ]
        self._last: Shock | None = None

    def feed(self, motion: Motion) -> list[Detection]:
        return self.judge(self._extractor.feed(motion))

    def flush(self) -> list[Detection]:
        return self.judge(self._extractor.flush())

    def close(self) -> list[Detection]:
        return []

    def assesses(self, motion: Motion) -> Bools:
        return known_speed_mps(motion.speed_mps) >= LEAST_SPEED_MPS

    def judge(self, windows: Windows) -> list[Detection]:
        if not len(windows):
            return []
        labels, chances = self._choose(windows.features)
        detections = []
        for row, label in enumerate(labels):
            if label == NOTHING["event"]:
                continue
            start_s, end_s = windows.start_s[row], windows.end_s[row]
            shock = Shock(
                (start_s + end_s) / 2, label, *np.exp(windows.features[row, self._columns]).tolist()
            )
            if not (self._last and shock.belongs_to(self._last)):
                self._last, extras = shock, {"severity": shock.severity}
                detections.append(
                    Detection(windows.ready_s[row], "event", label, chances[row], start_s, end_s, extras)
                )
        return detections


detector = EventDetector
