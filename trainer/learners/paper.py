"""Learns surfaces or events as Masino and others did."""

import msgspec
import numpy as np

from edge_infer import paper
from edge_infer.motion import Sensors
from edge_infer.paper.features import Settings
from edge_infer.svm import Svm
from edge_infer.windows import Windows
from roadpulse.findings import Kind
from roadpulse.labels import NOTHING, UNKNOWN, Span, labels_at
from roadpulse.model import Part
from trainer.fitting.learner import Examples, Labels
from trainer.fitting.options import Options
from trainer.fitting.recording import Recording
from trainer.learners.svm import Recipe, fit_svm

WINDOW_M = {"surface": 50.0, "event": 5.0}
FEATURE_COUNT = {"surface": 5, "event": 10}
OVERLAP = 0.2
RESAMPLE_PER_M = 100.0
# The paper thins large classes, and does not say how far or with what penalty.
PENALTY = 1.0
MOST_OF_A_CLASS = 1500
NOTHING_PER_EVENT = 5
LEAST_EVENT_SHARE = 0.25  # of a window, for it to take the event's label
LABEL_POINTS = 20


class PaperLearner:
    least_rate_hz = 4.0

    def __init__(self, kind: Kind, options: Options, sensors: Sensors) -> None:
        self._kind, self._options = kind, options
        window_m = options.surface_window_m if kind == "surface" else options.event_window_m
        self._settings = Settings(
            rate_hz=round(sensors.rate_hz),
            gyro=sensors.has_gyro,
            window_m=window_m or WINDOW_M[kind],
            overlap=OVERLAP if options.overlap is None else options.overlap,
            per_m=options.resample_per_m or RESAMPLE_PER_M,
            user_features=options.user_features,
        )
        self.names = paper.extractor(self._settings, sensors).names

    def examples(self, recording: Recording) -> Examples:
        windows = recording.extract(self._kind, lambda: paper.extractor(self._settings, recording.sensors))
        labels = self._labels(windows, recording.spans)
        return Examples.of(windows.start_s, windows.end_s, labels, windows.features)[labels != UNKNOWN]

    def _labels(self, windows: Windows, spans: list[Span]) -> Labels:
        """The commonest label in each window. An event needs only a share of it."""
        times_s = np.linspace(windows.start_s, windows.end_s, LABEL_POINTS, axis=1)
        unique_s, places = np.unique(times_s, return_inverse=True)
        names, codes = np.unique(
            np.append(labels_at(spans, self._kind, unique_s), UNKNOWN), return_inverse=True
        )
        shares = (codes[places].reshape(times_s.shape)[..., None] == np.arange(len(names))).mean(axis=1)
        if self._kind == "event":
            shares += (shares >= LEAST_EVENT_SHARE) & ~np.isin(names, [UNKNOWN, NOTHING["event"]])
        labels: Labels = names[shares.argmax(axis=1)]
        return labels

    def train(self, examples: Examples) -> Part:
        options, most = self._options, MOST_OF_A_CLASS
        if self._kind == "event":
            counts = np.unique(examples.labels[examples.labels != NOTHING["event"]], return_counts=True)[1]
            most = min(most, NOTHING_PER_EVENT * int(counts.max(initial=1)))
        recipe = Recipe(
            options.kernel or "poly",
            options.penalty or PENALTY,
            options.feature_count or FEATURE_COUNT[self._kind],
            options.aggregate,
        )
        classes, arrays = fit_svm(examples.thinned(options.thin or most, options.seed), recipe)
        return Part(
            kind=self._kind,
            method="paper",
            origin="user",
            classes=classes,
            channels=["gyro", "speed"] if self._settings.gyro else ["speed"],
            bandwidth_hz=self._settings.rate_hz / 2,
            settings=msgspec.to_builtins(self._settings),
            arrays=arrays,
        )

    def predict(self, part: Part, examples: Examples) -> Labels:
        svm = Svm(part.arrays)
        return np.asarray(np.array(part.classes, dtype=object)[svm.votes(svm.decisions(examples.features))])
