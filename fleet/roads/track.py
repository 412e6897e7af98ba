"""Making a GPS track fit to be matched: evenly spaced, and without its jumps."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from roadpulse.arrays import Bools, Columns, Floats

SPACING_M = 15.0  # closer points add little, since their errors are nearly the same
FASTEST_MPS = 70.0
JUMP_M = 20.0  # a step this much longer than twice the usual speed allows
USUAL_STEPS = 9
LONGEST_EXCURSION_S = 120.0


@dataclass(frozen=True, eq=False)
class Track(Columns):
    time_s: Floats
    points_m: Floats

    def steps_m(self) -> Floats:
        return np.asarray(np.hypot(*np.diff(self.points_m, axis=0).T))

    def jumps(self) -> Bools:
        """The steps that no car could have made."""
        steps_m, steps_s = self.steps_m(), np.diff(self.time_s)
        # scipy's median_filter is wrong, or crashes, on an input of half its window or less.
        mirrored_mps = np.pad(steps_m / steps_s, USUAL_STEPS // 2, "reflect")
        usual_mps = np.median(sliding_window_view(mirrored_mps, USUAL_STEPS), axis=1)
        return np.asarray(steps_m > JUMP_M + np.minimum(2 * usual_mps, FASTEST_MPS) * steps_s)

    def thinned(self) -> "Track":
        points, kept = self.points_m.tolist(), [0]
        for row, point in enumerate(points):
            if math.dist(point, points[kept[-1]]) >= SPACING_M:
                kept.append(row)
        if len(kept) > 1:
            kept[-1] = len(points) - 1
        return self[np.array(kept)]

    def without_excursions(self) -> "Track":
        """Drops what lies between a jump and the jumps that undo it. That leaves a hole."""
        jumps, kept = np.flatnonzero(self.jumps()), np.ones(len(self), dtype=bool)
        for number, out in enumerate(jumps):
            if kept[out + 1] and kept[out]:
                last_row = self.time_s.searchsorted(self.time_s[out] + LONGEST_EXCURSION_S)
                later = jumps[number : jumps.searchsorted(last_row)]
                displaced_m = np.hypot(*np.cumsum(self.points_m[later + 1] - self.points_m[later], axis=0).T)
                undone = displaced_m < np.maximum.accumulate(displaced_m) / 3 + 2 * SPACING_M
                if len(backs := later[1:][undone[1:]]):
                    kept[out + 1 : backs[0] + 1] = False
        return self[kept]
