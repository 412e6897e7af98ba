"""The segments near given points."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from fleet.roads.network import NONE, Network, expand
from roadpulse.arrays import Columns, Floats, Ints

RADIUS_M = 30.0
CHORD_M = 15.0  # the index holds straight bits of road up to this long
CHORDS_TRIED = 24


@dataclass(frozen=True, eq=False)
class Feet(Columns):
    """The nearest place on a segment to a point. In the order of the points."""

    point: Ints
    segment: Ints
    along_m: Floats
    miss_m: Floats  # east and north, from the place to the point
    direction: Floats  # of travel there, as a unit vector


class Nearby:
    def __init__(self, network: Network, points_m: Floats) -> None:
        self._network = network
        segment, number = expand(np.diff(network.offsets))
        steps_m = np.diff(points_m, axis=0, prepend=points_m[:1])
        lengths_m = np.hypot(*steps_m.T) * (number > 0)
        run_m = np.cumsum(lengths_m)
        before_m = run_m - lengths_m - run_m[network.offsets[segment]]
        indexed = network.opposite[segment] < segment  # one direction of each road is enough
        counts = np.ceil(lengths_m * indexed / CHORD_M).astype(np.intp)
        step, chord = expand(counts)
        self._segment = segment[step]
        self._half_m = lengths_m[step] / counts[step] / 2
        self._direction = steps_m[step] / lengths_m[step, None]
        to_middle_m = (2 * chord + 1) * self._half_m
        self._along_m = before_m[step] + to_middle_m
        self._middle_m = points_m[step - 1] + self._direction * to_middle_m[:, None]
        self._tree = KDTree(self._middle_m, balanced_tree=False)

    def feet(self, points_m: Floats) -> Feet:
        reach_m = RADIUS_M + CHORD_M / 2
        found = np.asarray(self._tree.query(points_m, CHORDS_TRIED, distance_upper_bound=reach_m)[1])
        point, rank = np.nonzero(found < len(self._segment))
        chord = found[point, rank]
        direction, offset_m = self._direction[chord], points_m[point] - self._middle_m[chord]
        ahead_m = np.clip(
            np.einsum("ij,ij->i", offset_m, direction), -self._half_m[chord], self._half_m[chord]
        )
        miss_m = offset_m - direction * ahead_m[:, None]
        feet = Feet(point, self._segment[chord], self._along_m[chord] + ahead_m, miss_m, direction)

        distance_m = np.hypot(*miss_m.T)
        near = np.flatnonzero(distance_m <= RADIUS_M)
        near = near[distance_m[near].argsort()]
        pairs = point[near] * len(self._network) + feet.segment[near]
        feet = feet[near[np.unique(pairs, return_index=True)[1]]]
        return self._both_ways(feet)

    def _both_ways(self, feet: Feet) -> Feet:
        two_way = feet[self._network.opposite[feet.segment] != NONE]
        opposite = self._network.opposite[two_way.segment]
        back_m = self._network.length_m[opposite] - two_way.along_m
        both = Feet.join([feet, Feet(two_way.point, opposite, back_m, two_way.miss_m, -two_way.direction)])
        return both[both.point.argsort(kind="stable")]
