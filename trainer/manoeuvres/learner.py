"""Adapts the starter's detector to a user's labels. With few labels it stays close to the starter."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from edge_infer import starter_model
from edge_infer.manoeuvres import BANDWIDTH_HZ, Settings, windows
from edge_infer.manoeuvres.shapes import CLASSES, Judge
from edge_infer.motion import Sensors
from roadpulse.findings import Kind
from roadpulse.labels import DEFAULT_LABELS
from roadpulse.model import Part
from trainer.fitting.learner import Examples, Labels, TooFew
from trainer.fitting.options import Options
from trainer.fitting.recording import Recording
from trainer.manoeuvres import examples as making
from trainer.manoeuvres.adapting import adapt_limits, fit_correction

SHAPE_COLUMNS = slice(len(windows.NAMES))


def make_part(arrays: Mapping[str, Any], settings: Settings) -> Part:
    inputs = np.sin(np.outer([0.1, 0.2, 0.3, 0.4], np.arange(len(windows.NAMES))))
    return Part(
        kind="manoeuvre",
        method="manoeuvres",
        origin="user",
        classes=[*DEFAULT_LABELS["manoeuvre"], *sorted(settings.own_lengths_s)],
        channels=["gyro"],
        bandwidth_hz=BANDWIDTH_HZ,
        settings=msgspec.to_builtins(settings),
        arrays={**arrays, "test_inputs": inputs, "test_answers": Judge(arrays)(inputs).chances},
    )


class ManoeuvreLearner:
    """An example is a window for the network or, where the last two features are not 0, a sweep."""

    least_rate_hz = 2 * BANDWIDTH_HZ
    names = making.NAMES

    def __init__(self, kind: Kind, options: Options, sensors: Sensors) -> None:
        self._starter = next(part for part in starter_model().parts if part.kind == kind)
        self._settings = msgspec.convert(self._starter.settings, Settings)

    def examples(self, recording: Recording) -> Examples:
        spans = [span for span in recording.spans if span.kind == "manoeuvre"]
        judge = Judge(self._starter.arrays)
        with_gyro = (stretch for stretch in recording.stretches if stretch.gyro_radps is not None)
        found = [some for stretch in with_gyro for some in making.examples(stretch, spans, judge)]
        examples = Examples.join([Examples.none(len(self.names)), *found])
        return examples[:0] if examples.augmented.all() else examples

    def train(self, examples: Examples) -> Part:
        is_sweep = examples.features[:, -1] > 0
        if is_sweep.all():
            raise TooFew("too little labelled time has a gyroscope")
        shapes = examples[~is_sweep]
        lengths_s = {
            label: round(float(np.median((shapes.end_s - shapes.start_s)[shapes.labels == label])), 2)
            for label in sorted(set(shapes.labels) - set(CLASSES))
        }
        shapes = replace(shapes, features=shapes.features[:, SHAPE_COLUMNS])
        shapes = Examples.join([shapes, making.everyday_driving()]) if lengths_s else shapes
        correction = fit_correction(Judge(self._starter.arrays), shapes, CLASSES + list(lengths_s))
        turns = adapt_limits(
            self._settings.turns, examples.features[is_sweep, -2:], examples.labels[is_sweep]
        )
        settings = Settings(self._settings.threshold, turns, lengths_s)
        return make_part(self._starter.arrays | {"correction": correction}, settings)

    def predict(self, part: Part, examples: Examples) -> Labels:
        settings = msgspec.convert(part.settings, Settings)
        chances = Judge(part.arrays)(examples.features[:, SHAPE_COLUMNS]).chances
        labels: Labels = np.array(CLASSES + sorted(settings.own_lengths_s), dtype=object)[
            chances.argmax(axis=1)
        ]
        is_sweep = examples.features[:, -1] > 0
        labels[is_sweep] = [settings.turns.label(*sweep) for sweep in examples.features[is_sweep, -2:]]
        return labels
