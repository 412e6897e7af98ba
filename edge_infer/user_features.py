"""Features of the user's own, installed as entry points: functions from a window's Motion to a number."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from edge_infer.motion import Motion
from edge_infer.windows import Extractor, Windows
from roadpulse.errors import RoadpulseError

GROUP = "roadpulse.features"
HISTORY_S = 60.0  # of a longer window, as across a stop, the function sees the end


def load_feature(name: str) -> Callable[[Motion], float]:
    from importlib.metadata import entry_points  # slow to load, and few models need it

    for entry in entry_points(group=GROUP, name=name):
        with _blamed_on(name):
            function: Callable[[Motion], float] = entry.load()
        return function
    raise RoadpulseError(f"The feature {name!r} is not installed here. Install the package that offers it.")


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    """The user's code may raise anything."""
    try:
        yield
    except Exception as error:
        raise RoadpulseError(
            f"The feature {name!r} failed with {type(error).__name__}: {error}. Mend its package."
        ) from error


def with_user_features(extractor: Extractor, names: Sequence[str]) -> Extractor:
    return _Extended(extractor, names) if names else extractor


class _Extended:
    def __init__(self, inner: Extractor, names: Sequence[str]) -> None:
        self.names = [*inner.names, *names]
        self._inner, self._functions = inner, {name: load_feature(name) for name in names}
        self._history: list[Motion] = []

    def feed(self, motion: Motion) -> Windows:
        oldest_s = motion.time_s[0] - HISTORY_S - 1
        self._history = [*(block for block in self._history if block.time_s[-1] >= oldest_s), motion]
        return self._extend(self._inner.feed(motion))

    def flush(self) -> Windows:
        return self._extend(self._inner.flush())

    def _extend(self, windows: Windows) -> Windows:
        if not len(windows):
            return Windows.none(len(self.names))
        history = Motion.join(self._history)
        starts_s = np.maximum(windows.start_s, windows.ready_s - HISTORY_S)
        ends_s = np.minimum(windows.end_s, windows.ready_s)
        seen = [history.between(start_s, end_s) for start_s, end_s in zip(starts_s, ends_s, strict=True)]
        columns = [windows.features]
        for name, function in self._functions.items():
            with _blamed_on(name):
                values = np.array([function(motion) for motion in seen], dtype=float)
            if values.ndim > 1 or not np.isfinite(values).all():
                raise RoadpulseError(f"The feature {name!r} must give one finite number. Mend its function.")
            columns.append(values)
        return replace(windows, features=np.column_stack(columns))
