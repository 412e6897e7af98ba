"""One `pass` for each 50 m driven: how the server learns that a road was assessed and found clean."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from edge_infer.detector import Detection, Detector
from edge_infer.motion import Motion
from roadpulse.findings import Kind

PASS_M = 50.0
SHORTEST_M = 2.0
ASSESSED_SHARE = 0.8


class Passes:
    """Serves one stretch, beside that stretch's detectors."""

    def __init__(self, detectors: Mapping[Kind, Detector], first: Motion) -> None:
        self._detectors = detectors
        self._start_s = self._now_s = float(first.time_s[0])
        self._origin_m = self._start_m = self._now_m = float(first.distance_m[0])
        self._assessed_m = np.zeros(len(detectors))

    def feed(self, motion: Motion) -> list[Detection]:
        distance_m = np.append(self._now_m, motion.distance_m)
        assessed = [detector.assesses(motion) for detector in self._detectors.values()]
        assessed_m = np.reshape(assessed, (len(assessed), len(motion))) * np.diff(distance_m)
        ends = np.flatnonzero(np.diff(np.floor((distance_m - self._origin_m) / PASS_M))) + 1
        passes = []
        for first, last in pairwise([0, *ends.tolist()]):
            self._advance(motion, last, assessed_m[:, first:last].sum(axis=1))
            passes.append(self._close())
        self._advance(motion, len(motion), assessed_m[:, max(ends, default=0) :].sum(axis=1))
        return passes

    def flush(self, last: bool) -> list[Detection]:
        """The drive's last pass is given however short, since it marks the run complete."""
        return [self._close(last)] if last or self._now_m - self._start_m >= SHORTEST_M else []

    def _advance(self, motion: Motion, rows: int, assessed_m: np.ndarray) -> None:
        self._now_s, self._now_m = float(motion.time_s[rows - 1]), float(motion.distance_m[rows - 1])
        self._assessed_m += assessed_m

    def _close(self, last: bool = False) -> Detection:
        needed_m = ASSESSED_SHARE * max(self._now_m - self._start_m, SHORTEST_M)
        kinds = [kind for kind, m in zip(self._detectors, self._assessed_m, strict=True) if m >= needed_m]
        extras = {"assessed": kinds, "last": last}
        detection = Detection(self._now_s, "pass", None, None, self._start_s, self._now_s, extras)
        self._start_s, self._start_m = self._now_s, self._now_m
        self._assessed_m[:] = 0
        return detection
