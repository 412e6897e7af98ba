"""What the default learners for events and for surfaces share."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import msgspec
import numpy as np

from edge_infer.motion import Sensors
from edge_infer.snippets.extractor import BATCH, Settings, SnippetExtractor
from edge_infer.snippets.tape import BANDWIDTH_HZ, Snippets
from edge_infer.svm import Svm
from edge_infer.user_features import with_user_features
from edge_infer.windows import Extractor, Windows
from roadpulse.arrays import Bools, Floats, Ints
from roadpulse.errors import RoadpulseError
from roadpulse.findings import Kind
from roadpulse.labels import UNKNOWN
from roadpulse.model import Part
from trainer.fitting.learner import Examples, Labels
from trainer.fitting.options import Options
from trainer.fitting.recording import Recording
from trainer.learners.svm import Arrays, Fitted, Recipe, fit_held_out
from trainer.learners.variation import varied

USABLE_SHARE = 0.44  # of a sensor's rate, as bandwidth
MOST_EXAMPLES = 4800  # that one SVM learns from: its time grows with their square


class SnippetLearner:
    """A subclass sets the defaults, labels the windows and trains."""

    least_rate_hz = 14.0  # the filter's wait grows as the rate falls, and little but bounce is left
    extractor: ClassVar[type[SnippetExtractor]]
    window_m: ClassVar[float]
    overlap: ClassVar[float]
    gamma: ClassVar[float]
    balance: ClassVar[float]  # 1 gives each class the same weight, and 0 each real example
    variants: ClassVar[tuple[int, int]]  # the most of one window, and of one class in a drive
    variation: ClassVar[float]  # how unlike its window a variant is

    def __init__(self, kind: Kind, options: Options, sensors: Sensors) -> None:
        if options.resample_per_m:
            raise RoadpulseError(
                "The default preset works in time, so it has no rate of resampling by distance. "
                "Leave that option out, or add --preset paper."
            )
        self._kind, self._options = kind, options
        window_m = options.surface_window_m if kind == "surface" else options.event_window_m
        overlap = self.overlap if options.overlap is None else options.overlap
        bandwidth_hz = min(BANDWIDTH_HZ, float(round(USABLE_SHARE * sensors.rate_hz)))
        self._settings = Settings(
            sensors.has_gyro, window_m or self.window_m, overlap, options.user_features, bandwidth_hz
        )
        self.names = self._new_extractor(sensors, lambda snippets: None).names

    def _new_extractor(self, sensors: Sensors, keep: Callable[[Snippets], None]) -> Extractor:
        return with_user_features(self.extractor(self._settings, sensors, keep), self._settings.user_features)

    def label(self, windows: Windows, recording: Recording) -> Labels:
        raise NotImplementedError

    def examples(self, recording: Recording) -> Examples:
        kept: list[Snippets] = []
        windows = recording.extract(self._kind, lambda: self._new_extractor(recording.sensors, kept.append))
        real = Examples.of(windows.start_s, windows.end_s, self.label(windows, recording), windows.features)
        if not (labelled := real.labels != UNKNOWN).any():
            return real[labelled]
        extractor = self.extractor(self._settings, recording.sensors)
        rng = np.random.default_rng([self._options.seed, len(windows)])
        rows, snippets = _rows_to_vary(real.labels, *self.variants, rng), Snippets.join(kept)
        variants = replace(real[rows], augmented=np.ones(len(rows), dtype=bool))
        for first in range(0, len(rows), BATCH):
            batch = varied(snippets[rows[first : first + BATCH]], extractor.before, rng, self.variation)
            own = extractor.measure(batch)[0]  # the user's features stay as they were
            variants.features[first : first + BATCH, : len(own)] = np.array(list(own.values())).T
        return Examples.join([real[labelled], variants])

    def fit(
        self, examples: Examples, penalty: float, emphasis: Floats | None = None
    ) -> tuple[Examples, Fitted]:
        """With the examples that it judged: the real ones, and the variants that it learnt from.

        A class's weight follows its real examples, however it was thinned or varied.
        """
        chosen = self._chosen(examples)
        examples, chosen = examples[kept := chosen | ~examples.augmented], chosen[kept]
        classes = np.unique(examples.labels, return_inverse=True)[1]
        counts = np.bincount(classes, chosen)
        weights = np.maximum(np.bincount(classes, ~examples.augmented), 1) ** (1 - self.balance) / counts
        weights *= counts.sum() / (weights @ counts)
        options = self._options
        shape = (
            options.kernel or "rbf",
            options.penalty or penalty,
            options.feature_count,
            options.aggregate,
        )
        recipe = Recipe(*shape, self.gamma, weights, emphasis)
        return examples, fit_held_out(examples, chosen, recipe)

    def _chosen(self, examples: Examples) -> Bools:
        """A bounded number of each class to learn from. Variants keep a fifth of the room if they need it."""
        counts = Counter(examples.labels[~examples.augmented])
        roots = {label: (counts[label] + 1) ** 0.5 for label in sorted(set(examples.labels))}
        draw = np.random.default_rng(self._options.seed).random(len(examples))
        chosen = np.zeros(len(examples), dtype=bool)
        for label, root in roots.items():
            most = self._options.thin or 1 + int(MOST_EXAMPLES * root / sum(roots.values()))
            rows = np.flatnonzero(examples.labels == label)
            rows = rows[draw[rows].argsort()]
            real, variants = rows[~examples.augmented[rows]], rows[examples.augmented[rows]]
            real = real[: most - min(len(variants), most // 5)]
            chosen[real] = chosen[variants[: most - len(real)]] = True
        return chosen

    def part(self, method: str, classes: list[str], arrays: Arrays) -> Part:
        if "vectors" in arrays:  # rounding that no decision notices makes the file a third as large
            arrays = arrays | {"vectors": (np.rint(arrays["vectors"] * 16) / 16).astype(np.float16)}
            arrays["test_decisions"] = Svm(arrays).decisions(arrays["test_features"])
        return Part(
            kind=self._kind,
            method=method,
            origin="user",
            classes=classes,
            channels=["gyro"] if self._settings.gyro else [],
            bandwidth_hz=self._settings.bandwidth_hz,
            settings=msgspec.to_builtins(self._settings),
            arrays=arrays,
        )


def _rows_to_vary(labels: Labels, each: int, of_a_class: int, rng: np.random.Generator) -> Ints:
    rows = [np.flatnonzero(labels == label) for label in sorted(set(labels) - {UNKNOWN})]
    return np.concatenate([np.tile(rng.permutation(some), each)[:of_a_class] for some in rows])


def true_weights(examples: Examples, truth: Ints, variant_share: float) -> Floats:
    """Weights under which each class is as common as on the road, however many variants it has."""
    real, varied = (np.bincount(truth, rows) for rows in (~examples.augmented, examples.augmented))
    share = np.where(varied > 0, variant_share, 0.0)
    return np.where(examples.augmented, (share * real / np.maximum(varied, 1))[truth], 1 - share[truth])
