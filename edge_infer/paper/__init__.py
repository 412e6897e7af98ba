"""The method of Masino and others, for surfaces and for events: the baseline."""

import math

import msgspec

from edge_infer.detector import Detection
from edge_infer.motion import Motion, Sensors
from edge_infer.paper.features import PaperFeatures, Settings
from edge_infer.svm import Svm
from edge_infer.user_features import load_feature, with_user_features
from edge_infer.windows import Extractor, Windows
from roadpulse.arrays import Bools
from roadpulse.labels import NOTHING
from roadpulse.model import Part

LONGEST_EVENT_S = 1.5  # a longer run of windows is closed, so that it is reported in time


def extractor(settings: Settings, sensors: Sensors) -> Extractor:
    return with_user_features(PaperFeatures(settings, sensors), settings.user_features)


class PaperDetector:
    def __init__(self, part: Part, sensors: Sensors) -> None:
        self._part, self._svm = part, Svm(part.arrays)
        self._extractor = extractor(msgspec.convert(part.settings, Settings), sensors)
        self._covered_s = -math.inf
        self._run: list[Detection] = []

    def feed(self, motion: Motion) -> list[Detection]:
        return self.judge(self._extractor.feed(motion))

    def flush(self) -> list[Detection]:
        return self.judge(self._extractor.flush()) + self.close()

    def close(self) -> list[Detection]:
        return self._close_run(math.inf)

    def assesses(self, motion: Motion) -> Bools:
        return motion.speed_mps > 0

    def judge(self, windows: Windows) -> list[Detection]:
        if not len(windows):
            return []
        decisions = self._svm.decisions(windows.features)
        rows = zip(self._svm.votes(decisions), self._svm.probabilities(decisions), strict=True)
        detections = []
        for row, (vote, chances) in enumerate(rows):
            # Windows overlap, and findings should not.
            start_s, self._covered_s = max(windows.start_s[row], self._covered_s), windows.end_s[row]
            kind, label = self._part.kind, self._part.classes[vote]
            found = Detection(windows.ready_s[row], kind, label, chances[vote], start_s, self._covered_s)
            detections += [found] if kind == "surface" else self._join_run(found)
        return detections

    def _join_run(self, window: Detection) -> list[Detection]:
        """Neighbouring windows that saw something are one event."""
        if window.label != NOTHING["event"]:
            self._run.append(window)
            if window.end_s - self._run[0].start_s < LONGEST_EVENT_S:
                return []
        return self._close_run(window.ready_s)

    def _close_run(self, ready_s: float) -> list[Detection]:
        run, self._run = self._run, []
        if not run:
            return []
        surest = max(run, key=lambda window: window.confidence or 0)
        return [surest._replace(ready_s=ready_s, start_s=run[0].start_s, end_s=run[-1].end_s)]


detector = PaperDetector


def self_test(part: Part) -> None:
    for name in msgspec.convert(part.settings, Settings).user_features:
        load_feature(name)
    Svm(part.arrays).self_test()
