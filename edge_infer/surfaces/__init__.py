"""The default method for surfaces: an SVM over short cells, smoothed along the road."""

import math
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from edge_infer.detector import Detection
from edge_infer.motion import Motion, Sensors
from edge_infer.snippets.extractor import Settings, self_test
from edge_infer.snippets.tape import known_speed_mps
from edge_infer.surfaces.cells import LEAST_SPEED_MPS, Cells
from edge_infer.surfaces.smoothing import Smoother, confidences
from edge_infer.svm import Svm
from edge_infer.user_features import with_user_features
from edge_infer.windows import Windows
from roadpulse.arrays import Bools
from roadpulse.model import Part

__all__ = ["detector", "self_test"]

PAUSE_S = 1.5  # a longer time between two cells ends a finding: the car stood


@dataclass
class Open:
    """The cells of the finding that is still growing."""

    label: str
    start_s: float
    count: int = 0
    length_m: float = 0.0
    chances: float = 0.0  # their sum


class SurfaceDetector:
    """A finding ends where the class changes, where the car stops, or at the window's length."""

    def __init__(self, part: Part, sensors: Sensors) -> None:
        settings = msgspec.convert(part.settings, Settings)
        self._classes, self._svm = part.classes, Svm(part.arrays)
        self._extractor = with_user_features(Cells(settings, sensors), settings.user_features)
        self._smoother, self._trust = Smoother(settings), part.arrays["trust"]
        self._longest_m = settings.window_m - settings.step_m / 2
        self._held: list[Windows] = []  # with the speed and the chances for features
        self._judged = 0  # of the held cells
        self._open: Open | None = None
        self._covered_s = -math.inf

    def feed(self, motion: Motion) -> list[Detection]:
        return self.judge(self._extractor.feed(motion))

    def flush(self) -> list[Detection]:
        return self.judge(self._extractor.flush()) + self.close()

    def assesses(self, motion: Motion) -> Bools:
        return known_speed_mps(motion.speed_mps) >= LEAST_SPEED_MPS

    def judge(self, windows: Windows) -> list[Detection]:
        if not len(windows):
            return []
        speed_mps = np.exp(windows.features[:, self._extractor.names.index("speed")])
        chances = self._svm.probabilities(self._svm.decisions(windows.features))
        self._held.append(replace(windows, features=np.column_stack([speed_mps, chances])))
        return self._settle(self._smoother.reach)

    def close(self) -> list[Detection]:
        return self._settle(0) + self._finish(math.inf) if self._held else []

    def _settle(self, waiting: int) -> list[Detection]:
        """All cells but the last `waiting`, whose neighbours are still to come."""
        cells = Windows.join(self._held)
        rows = range(self._judged, max(self._judged, len(cells) - waiting))
        choices, evidence = self._smoother.judge(cells.features[:, 1:], rows)
        table = np.column_stack([cells.start_s, cells.end_s, cells.features[:, 0]]).tolist()
        readies_s = cells.ready_s.tolist()
        chances, detections = confidences(evidence, self._trust).tolist(), []
        for row, choice, chance in zip(rows, choices.tolist(), chances, strict=True):
            start_s, end_s, speed_mps = table[row]
            ready_s, label = readies_s[row + waiting], self._classes[choice]
            paused = start_s - self._covered_s > max(PAUSE_S, end_s - start_s)
            if paused or (self._open and self._open.label != label):
                detections += self._finish(ready_s)
            start_s = start_s if paused else self._covered_s
            self._covered_s = max(min(end_s, ready_s), start_s)
            self._open = self._open or Open(label, start_s)
            self._open.count += 1
            self._open.length_m += (self._covered_s - start_s) * speed_mps
            self._open.chances += chance
            if self._open.length_m >= self._longest_m:
                detections += self._finish(ready_s)
        first = max(0, rows.stop - self._smoother.reach)
        self._held, self._judged = [cells[first:]], rows.stop - first
        return detections

    def _finish(self, ready_s: float) -> list[Detection]:
        cells, self._open = self._open, None
        if not cells:
            return []
        chance = cells.chances / cells.count
        return [Detection(ready_s, "surface", cells.label, chance, cells.start_s, self._covered_s)]


detector = SurfaceDetector
