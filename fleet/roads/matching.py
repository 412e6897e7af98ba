"""Map matching with a hidden Markov model, solved by Viterbi's algorithm on a beam.

A state is a place on a directed segment, or being off the network. Costs are negative log probabilities.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fleet.roads.nearby import Feet, Nearby
from fleet.roads.network import NONE, Network
from fleet.roads.plane import Plane
from fleet.roads.routes import Reach, Routes, route_to
from fleet.roads.track import SPACING_M, Track
from roadpulse.arrays import Columns, Floats, Ints

GPS_ERROR_M = 10.0
HEADING_COST = 3.0  # of driving at a right angle to the road
DETOUR_M = 10.0  # a route that differs this much from the GPS step costs 1
DRIFT_M = 8.0  # so does this much change in the GPS error, which is slow to change
OFF_ROAD_COST = 3.5  # for each point
SWITCH_COST = 7.0  # for leaving the network, and again for joining it
BEAM = 7.0
LONGEST_HOLE_M = 400.0
LONGEST_HOLE_S = 120.0

Candidate = tuple[float, int, float, float, float]  # cost, segment, metres along, GPS error east and north


class State(NamedTuple):
    cost: float
    segment: int  # NONE off the network
    along_m: float
    east_m: float
    north_m: float
    previous: "State | None"
    reach: Reach | None  # the routes from the previous state; None if the car did not come by road


@dataclass(frozen=True, eq=False)
class Traversals(Columns):
    segment: Ints  # the row in the network
    start_s: Floats
    end_s: Floats
    share: Floats  # of the segment's length that was driven


class Matcher:
    def __init__(self, network: Network) -> None:
        self.network = network
        self._plane = Plane(network.lon_lat)
        self._nearby = Nearby(network, self._plane.metres(network.lon_lat))
        self._routes = Routes(network)

    def nearest(self, places: Floats) -> Ints:
        """Each place's likeliest segment, or NONE. Rows are latitude, longitude and heading, or NaN."""
        feet = self._nearby.feet(self._plane.metres(places[:, [1, 0]]))
        angle = np.radians(places[:, 2])
        costs = _costs(feet, np.nan_to_num(np.column_stack([np.sin(angle), np.cos(angle)])))
        feet = feet[np.lexsort((costs, feet.point))]
        found, cheapest = np.unique(feet.point, return_index=True)
        segments = np.full(len(places), NONE)
        segments[found] = feet.segment[cheapest]
        return segments

    def match(self, path: Floats) -> Traversals:
        """`path` has rows of time, latitude and longitude, in any order."""
        parts = [Traversals(np.empty(0, np.intp), np.empty(0), np.empty(0), np.empty(0))]
        time_s, rows = np.unique(path[:, 0].round(3), return_index=True)
        if len(rows) < 2:
            return parts[0]
        track = Track(time_s, self._plane.metres(path[rows][:, [2, 1]])).thinned()
        if len(track) < 2:
            return parts[0]
        track = track.without_excursions()
        states = self._viterbi(track)
        starts = [row for row, state in enumerate(states) if state.reach is None]
        for first, last in pairwise([*starts, len(states)]):
            if last - first > 1:
                parts.append(self._traverse(states[first:last], track.time_s[first:last]))
        return Traversals.join(parts)

    def _candidates(self, track: Track) -> list[list[Candidate]]:
        heading = np.gradient(track.points_m, axis=0)
        heading /= np.maximum(np.hypot(*heading.T), SPACING_M)[:, None]
        feet = self._nearby.feet(track.points_m)
        costs = _costs(feet, heading)
        likely = costs < 2 * OFF_ROAD_COST
        feet, costs = feet[likely], costs[likely]
        columns = (costs, feet.segment, feet.along_m, feet.miss_m[:, 0], feet.miss_m[:, 1])
        rows = list(zip(*(column.tolist() for column in columns), strict=True))
        bounds = feet.point.searchsorted(np.arange(len(track) + 1)).tolist()
        return [rows[first:last] for first, last in pairwise(bounds)]

    def _viterbi(self, track: Track) -> list[State]:
        steps_m = track.steps_m()
        is_hole = steps_m > 3 * SPACING_M
        too_wide = (steps_m > LONGEST_HOLE_M) | (is_hole & (np.diff(track.time_s) > LONGEST_HOLE_S))
        drivable = np.append(False, ~too_wide & ~track.jumps()).tolist()
        on_road: list[State] = []
        best = off_road = State(0.0, NONE, 0.0, 0.0, 0.0, None, None)
        for candidates, step_m, linked in zip(
            self._candidates(track), [0.0, *steps_m.tolist()], drivable, strict=True
        ):
            switch_cost = SWITCH_COST if linked else 0.0
            origin = off_road if off_road.cost <= best.cost + switch_cost else best
            left_cost = min(off_road.cost, best.cost + switch_cost)
            on_road = self._advance(
                on_road if linked else [], candidates, step_m, origin, left_cost + switch_cost
            )
            off_road = State(left_cost + OFF_ROAD_COST, NONE, 0.0, 0.0, 0.0, origin, None)
            best = min(on_road, default=off_road)
            on_road = [state for state in on_road if state.cost < best.cost + BEAM]
        state, states = min(best, off_road), []
        while state.previous is not None:
            states.append(state)
            state = state.previous
        return states[::-1]

    def _advance(
        self,
        before: list[State],
        candidates: list[Candidate],
        step_m: float,
        origin: State,
        joining_cost: float,
    ) -> list[State]:
        """The cheapest way to each candidate: by road, or by joining the network afresh after `origin`."""
        limit_m = 2 * SPACING_M * math.ceil(step_m * 0.6 / SPACING_M + 0.5)
        slack = max(1.0, step_m / (2 * SPACING_M))  # longer steps say less
        detour_m, drift_m = DETOUR_M * slack, DRIFT_M * slack
        reaches = [(state, self._routes.reach(state.segment, limit_m)) for state in before]
        states = []
        for own_cost, segment, along_m, east_m, north_m in candidates:
            cheapest, previous, route = joining_cost, origin, None
            for state, reach in reaches:
                if state.cost < cheapest and segment in reach:
                    cost = (
                        state.cost
                        + abs(reach[segment][0] + along_m - state.along_m - step_m) / detour_m
                        + math.hypot(east_m - state.east_m, north_m - state.north_m) / drift_m
                    )
                    if cost < cheapest:
                        cheapest, previous, route = cost, state, reach
            states.append(State(cheapest + own_cost, segment, along_m, east_m, north_m, previous, route))
        return states

    def _traverse(self, states: list[State], time_s: Floats) -> Traversals:
        """Lays the segments of one unbroken route end to end, and reads off when the car was at each."""
        route, rows = [states[0].segment], [0]
        for state in states[1:]:
            assert state.reach is not None
            route += route_to(state.reach, state.segment)
            rows.append(len(route) - 1)
        length_m = self.network.length_m[route]
        bounds_m = np.append(0.0, np.cumsum(length_m))
        car_m = np.maximum.accumulate(bounds_m[rows] + [state.along_m for state in states])
        bounds_s = np.interp(bounds_m, car_m, time_s)
        share = np.diff(np.clip(bounds_m, car_m[0], car_m[-1])) / length_m
        return Traversals(np.array(route), bounds_s[:-1], bounds_s[1:], share)[share > 0]


def _costs(feet: Feet, heading: Floats) -> Floats:
    """`heading` has a vector for each point, shorter than 1 where it is unsure."""
    heading = heading[feet.point]
    askew = np.hypot(*heading.T) - np.einsum("ij,ij->i", feet.direction, heading)
    return np.asarray((feet.miss_m**2).sum(axis=1) / (2 * GPS_ERROR_M**2) + HEADING_COST * askew)
