"""Windows of a drive and their features: what lies between motion and a classifier."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_infer.motion import Motion
from roadpulse.arrays import Columns, Floats

STATISTICS = ("mean", "std", "rms", "min", "max", "peak_to_peak")


@dataclass(frozen=True, eq=False)
class Windows(Columns):
    ready_s: Floats  # the time of the last sample that the features needed
    start_s: Floats
    end_s: Floats
    features: Floats  # (n, names)

    @classmethod
    def none(cls, feature_count: int) -> "Windows":
        return cls(np.empty(0), np.empty(0), np.empty(0), np.empty((0, feature_count)))


class Extractor(Protocol):
    """Serves one stretch, for the detector and for training alike."""

    names: list[str]

    def feed(self, motion: Motion) -> Windows: ...

    def flush(self) -> Windows: ...


def all_windows(extractor: Extractor, stretch: Motion) -> Windows:
    return Windows.join([extractor.feed(stretch), extractor.flush()])


def window_statistics(signal: Floats, length: int, step: int) -> dict[str, Floats]:
    """STATISTICS of each window along the last axis, in four passes and with no copy of the signal."""
    windows = sliding_window_view(signal, length, axis=-1)[..., ::step, :]
    mean = np.einsum("...i->...", windows) / length
    power = np.vecdot(windows, windows) / length
    low, high = windows.min(axis=-1), windows.max(axis=-1)
    std = np.sqrt(np.maximum(power - mean * mean, 0.0))
    return dict(zip(STATISTICS, (mean, std, np.sqrt(power), low, high, high - low), strict=True))
