"""Where a drive went, from its passes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial import KDTree

from fleet.defects.records import Place
from roadpulse.arrays import Floats
from roadpulse.findings import Finding
from roadpulse.geo import METRES_PER_DEGREE

BESIDE_M = 15.0  # a car this near to a place has passed it
SAME_WAY = math.cos(math.radians(60))
LONGEST_STEP_M = 60.0  # a longer one is a GPS jump
HEADING_M = 15.0  # the heading is taken from this far behind to this far ahead


def on_sphere_m(lat: Sequence[float] | Floats, lon: Sequence[float] | Floats) -> Floats:
    """Points in space, between which short distances are right anywhere on Earth."""
    lat, lon = np.radians(lat), np.radians(lon)
    unit = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return np.asarray(unit * math.degrees(METRES_PER_DEGREE))


class Course:
    """Straight steps between the points of the passes' paths."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        passes = sorted((f for f in findings if f.kind == "pass" and f.path), key=lambda f: f.start)
        points = np.array([point for each in passes for point in each.path or ()]).reshape(-1, 3)
        owner = np.repeat(np.arange(len(passes)), [len(each.path or ()) for each in passes])
        points_m = on_sphere_m(points[:, 1], points[:, 2])
        length_m = np.linalg.norm(np.diff(points_m, axis=0), axis=1)
        steps = np.flatnonzero((np.diff(owner) == 0) & (length_m > 0) & (length_m <= LONGEST_STEP_M))
        self._passes, self._owner = passes, owner[steps]
        self._start_s, self._end_s = points[steps, 0], points[steps + 1, 0]
        self._from_m, self._length_m = points_m[steps], length_m[steps]
        self._direction = (points_m[steps + 1] - self._from_m) / self._length_m[:, None]
        self._driven_m = np.append(0, np.cumsum(self._length_m))
        north, east = (points[steps + 1, 1:] - points[steps, 1:]).T
        angle = np.arctan2(east * np.cos(np.radians(points[steps, 1])), north)
        self._heading = np.exp(1j * angle)

    def headings_deg(self, time_s: Sequence[float]) -> list[float | None]:
        if not len(self._start_s):
            return [None] * len(time_s)
        step = np.maximum(self._start_s.searchsorted(time_s, "right") - 1, 0)
        known = (self._start_s[step] - 2 <= time_s) & (time_s <= self._end_s[step] + 2)
        at_m = np.interp(time_s, self._start_s, self._driven_m[:-1])
        trace = np.append(0, np.cumsum(self._heading * self._length_m))
        behind, ahead = np.interp([at_m - HEADING_M, at_m + HEADING_M], self._driven_m, trace)
        degrees = (np.angle(ahead - behind, deg=True) % 360).round(1).tolist()
        return [heading if is_known else None for heading, is_known in zip(degrees, known, strict=True)]

    def passages(self, places: Sequence[Place]) -> Iterator[tuple[Place, float, Finding, float, float]]:
        """Each time that the car passed a place: the moment, its pass, and from when to when it was near."""
        if not places or not len(self._start_s):
            return
        places_m = on_sphere_m([place.lat for place in places], [place.lon for place in places])
        reach_m = 2 * BESIDE_M + self._length_m.max()
        near = KDTree(places_m).sparse_distance_matrix(KDTree(self._from_m), reach_m, output_type="ndarray")
        order = np.lexsort((near["j"], near["i"]))
        place, step = near["i"][order], near["j"][order]
        offset_m = places_m[place] - self._from_m[step]
        ahead_m = np.einsum("ij,ij->i", offset_m, self._direction[step])
        foot_m = np.clip(ahead_m, 0, self._length_m[step])
        miss_m = np.linalg.norm(offset_m - self._direction[step] * foot_m[:, None], axis=1)
        angle = np.radians([math.nan if each.heading_deg is None else each.heading_deg for each in places])
        wrong_way = np.cos(angle[place] - np.angle(self._heading[step])) < SAME_WAY
        rows = np.flatnonzero((miss_m <= 2 * BESIDE_M) & ~wrong_way)
        leaps = (np.diff(place[rows]) != 0) | (np.diff(self._driven_m[step[rows]]) > 2 * LONGEST_STEP_M)
        for group in np.split(rows, np.flatnonzero(leaps) + 1) if len(rows) else ():
            first, last, nearest = group[0], group[-1], group[miss_m[group].argmin()]
            if (
                miss_m[nearest] <= BESIDE_M
                and ahead_m[first] > 0
                and ahead_m[last] < self._length_m[step[last]]
            ):
                at = step[nearest]
                moment_s = np.interp(
                    foot_m[nearest], (0, self._length_m[at]), (self._start_s[at], self._end_s[at])
                )
                span_s = float(self._start_s[step[first]]), float(self._end_s[step[last]])
                yield places[place[first]], float(moment_s), self._passes[self._owner[at]], *span_s
