"""Labels: spans of time that lie beside a drive."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadpulse.arrays import Floats

IGNORE = "ignore"
UNKNOWN = ""
NOTHING = {"event": "good", "manoeuvre": "none"}  # the labels that give no finding
DEFAULT_LABELS = {
    "surface": ("smooth", "damaged_asphalt", "damaged_concrete", "cobblestone", "unpaved"),
    "event": ("good", "light_damage", "pothole", "manhole", "railway_crossing", "speed_bump"),
    "manoeuvre": (
        "none",
        "overtake",
        *(
            f"{name}_{side}"
            for name in ("lane_change", "avoidance", "turn", "u_turn")
            for side in ("left", "right")
        ),
    ),
}


class Span(NamedTuple):
    """In the drive's own timestamps. Equal times make a button press, which comes after its cause."""

    start: float
    end: float
    kind: str
    label: str

    @property
    def is_press(self) -> bool:
        return self.start == self.end


def labels_at(spans: Iterable[Span], kind: str, time_s: Floats) -> NDArray[np.object_]:
    """The label at each of the rising times, UNKNOWN where there is none. The shorter span wins."""
    labels = np.full(len(time_s), UNKNOWN, dtype=object)
    for span in sorted((span for span in spans if span.kind == kind), key=lambda s: s.start - s.end):
        first, last = np.searchsorted(time_s, (span.start, span.end))
        labels[first:last] = UNKNOWN if span.label == IGNORE else span.label
    return labels
