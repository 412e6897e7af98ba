"""From motion to windows with features, for a method that says where to cut and what to measure."""

from collections.abc import Callable

import msgspec
import numpy as np

from edge_infer.motion import Motion, Sensors
from edge_infer.resample import Grid
from edge_infer.snippets.tape import BANDWIDTH_HZ, Snippets, Tape
from edge_infer.svm import Svm
from edge_infer.user_features import load_feature
from edge_infer.windows import Windows
from roadpulse.arrays import Bools, Floats, Ints
from roadpulse.model import Part

BATCH = 64  # snippets measured at once, so that they stay in the processor's cache
Features = dict[str, Floats]


class Settings(msgspec.Struct, frozen=True):
    gyro: bool
    window_m: float
    overlap: float
    user_features: tuple[str, ...] = ()
    bandwidth_hz: float = BANDWIDTH_HZ

    @property
    def step_m(self) -> float:
        return self.window_m * (1 - self.overlap)


class SnippetExtractor:
    """Serves one stretch. `keep` is shown the snippets behind the windows, in their order."""

    before: int  # rows of a snippet on each side of its moment
    after: int

    def __init__(
        self, settings: Settings, sensors: Sensors, keep: Callable[[Snippets], None] = lambda snippets: None
    ) -> None:
        self._settings, self._keep = settings, keep
        self._tape = Tape(sensors, settings.bandwidth_hz, settings.gyro, self.before, self.after)
        self.names = list(_NAMES.get((type(self), settings.gyro)) or self._find_names())

    def pick(self, rows: Grid) -> Ints:
        """The moments to cut at, among the rows that have `before` and `after` around them."""
        raise NotImplementedError

    def measure(self, snippets: Snippets) -> tuple[Features, Bools]:
        """The features, and whether each snippet shows the road at all."""
        raise NotImplementedError

    def half_span_s(self, speed_mps: Floats) -> Floats:
        raise NotImplementedError

    def feed(self, motion: Motion) -> Windows:
        return self._windows(self._tape.feed(motion))

    def flush(self) -> Windows:
        return self._windows(self._tape.feed(None))

    def _find_names(self) -> list[str]:
        length = self.before + 1 + self.after
        signals = np.zeros((1, 5 if self._settings.gyro else 3, length))
        silence = Snippets(
            np.ones(1), np.ones(1), signals, np.array([[0, length]]), np.ones(1), np.ones(1, bool)
        )
        return _NAMES.setdefault((type(self), self._settings.gyro), list(self.measure(silence)[0]))

    def _windows(self, rows: Grid) -> Windows:
        at = self.pick(rows) if len(rows) > self.before + self.after else np.empty(0, dtype=int)
        batches = [
            self._batch(self._tape.cut(at[first : first + BATCH])) for first in range(0, len(at), BATCH)
        ]
        return Windows.join(batches) if batches else Windows.none(len(self.names))

    def _batch(self, snippets: Snippets) -> Windows:
        features, on_road = self.measure(snippets)
        self._keep(snippets if on_road.all() else snippets[on_road])
        time_s, half_s = snippets.time_s, self.half_span_s(snippets.speed_mps)
        cut_short = snippets.measured[:, 1] <= self.before + self.after
        start_s = np.maximum(time_s - half_s, self._tape.first_s)
        end_s = np.minimum(time_s + half_s, np.where(cut_short, snippets.ready_s, np.inf))
        return Windows(snippets.ready_s, start_s, end_s, np.array(list(features.values())).T)[on_road]


_NAMES: dict[tuple[type, bool], list[str]] = {}


def self_test(part: Part) -> None:
    for name in msgspec.convert(part.settings, Settings).user_features:
        load_feature(name)
    Svm(part.arrays).self_test()
