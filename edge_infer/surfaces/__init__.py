"""The default method for surfaces: an SVM over short cells, smoothed along the road."""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from edge_infer.detector import Detection
from edge_infer.motion import Motion, Sensors
from edge_infer.snippets.extractor import Settings, self_test
from edge_infer.snippets.tape import known_speed_mps
from edge_infer.surfaces.cells import LEAST_SPEED_MPS, Cells
from edge_infer.svm import Svm
from edge_infer.user_features import with_user_features
from edge_infer.windows import Windows
from roadpulse.arrays import Bools, Floats
from roadpulse.model import Part

__all__ = ["detector", "self_test"]

PAUSE_S = 1.5  # a longer time between two cells ends a finding: the car stood


def reach(settings: Settings) -> int:
    """How many cells on each side have a say in a cell's class."""
    return round(settings.window_m / settings.step_m) // 2


def smoothed(decisions: Floats, reach: int) -> Floats:
    """Each row's mean with its neighbours, as far as there are any."""
    padded, count = np.pad(decisions, ((reach, reach), (0, 0))), len(decisions)
    rows = np.arange(count)
    present = np.minimum(rows, reach) + 1 + np.minimum(rows[::-1], reach)
    return np.asarray(sum(padded[first : first + count] for first in range(2 * reach + 1)) / present[:, None])


class Cell(NamedTuple):
    start_s: float
    end_s: float
    length_m: float
    label: str
    chance: float


class SurfaceDetector:
    """A finding ends where the class changes, where the car stops, or at the window's length."""

    def __init__(self, part: Part, sensors: Sensors) -> None:
        settings = msgspec.convert(part.settings, Settings)
        self._classes, self._svm = part.classes, Svm(part.arrays)
        self._extractor = with_user_features(Cells(settings, sensors), settings.user_features)
        self._reach, self._longest_m = reach(settings), settings.window_m - settings.step_m / 2
        self._held: list[Windows] = []  # with the speed and the decisions for features
        self._judged = 0  # of the held cells
        self._open: list[Cell] = []
        self._covered_s = -math.inf

    def feed(self, motion: Motion) -> list[Detection]:
        windows = self._extractor.feed(motion)
        return self._judge(windows, self._reach) if len(windows) else []

    def flush(self) -> list[Detection]:
        return self._judge(self._extractor.flush(), 0) + self._close(math.inf)

    def assesses(self, motion: Motion) -> Bools:
        return known_speed_mps(motion.speed_mps) >= LEAST_SPEED_MPS

    def _judge(self, new: Windows, waiting: int) -> list[Detection]:
        """All cells but the last `waiting`, whose neighbours are still to come."""
        columns = np.column_stack([np.exp(new.features[:, 0]), self._svm.decisions(new.features)])
        cells = Windows.join([*self._held, Windows(new.ready_s, new.start_s, new.end_s, columns)])
        rows = range(self._judged, len(cells) - waiting)
        chances = self._svm.probabilities(smoothed(cells.features[:, 1:], self._reach))
        table = np.column_stack(
            [cells.start_s, cells.end_s, cells.features[:, 0], chances.max(axis=1)]
        ).tolist()
        choices, detections = chances.argmax(axis=1).tolist(), []
        for row in rows:
            start_s, end_s, speed_mps, chance = table[row]
            ready_s, label = float(cells.ready_s[row + waiting]), self._classes[choices[row]]
            paused = start_s - self._covered_s > PAUSE_S
            if paused or (self._open and self._open[-1].label != label):
                detections += self._close(ready_s)
            start_s = start_s if paused else self._covered_s
            self._covered_s = max(end_s, start_s)
            self._open.append(
                Cell(start_s, self._covered_s, (self._covered_s - start_s) * speed_mps, label, chance)
            )
            if sum(cell.length_m for cell in self._open) >= self._longest_m:
                detections += self._close(ready_s)
        judged = self._judged + len(rows)
        first = max(0, judged - self._reach)
        self._held, self._judged = [cells[first:]], judged - first
        return detections

    def _close(self, ready_s: float) -> list[Detection]:
        cells, self._open = self._open, []
        if not cells:
            return []
        chance = sum(cell.chance for cell in cells) / len(cells)
        return [Detection(ready_s, "surface", cells[0].label, chance, cells[0].start_s, cells[-1].end_s)]


detector = SurfaceDetector
