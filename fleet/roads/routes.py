"""Short routes from one segment to the next few."""

import heapq
from functools import lru_cache

import numpy as np

from fleet.roads.network import Network

REMEMBERED = 20_000

# By segment: metres from the origin's start to its start, and the segment before.
Reach = dict[int, tuple[float, int]]


class Routes:
    def __init__(self, network: Network) -> None:
        leaving = network.start_node.argsort()
        bounds = np.searchsorted(network.start_node[leaving], [network.end_node, network.end_node + 1])
        # Indexing a memoryview gives plain numbers, much faster than an array and smaller than a list.
        self._leaving, self._first, self._last = leaving.data, bounds[0].data, bounds[1].data
        self._opposite, self._length_m = network.opposite.data, network.length_m.data
        self.reach = lru_cache(REMEMBERED)(self._search)

    def _search(self, origin: int, limit_m: float) -> Reach:
        """Dijkstra's search, to `limit_m` beyond the origin's end and with no U-turns."""
        reach: Reach = {}
        limit_m += self._length_m[origin]
        queue = [(0.0, origin, origin)]
        while queue:
            start_m, segment, previous = heapq.heappop(queue)
            if segment in reach:
                continue
            reach[segment] = start_m, previous
            if (end_m := start_m + self._length_m[segment]) <= limit_m:
                for following in self._leaving[self._first[segment] : self._last[segment]]:
                    if following != self._opposite[segment]:
                        heapq.heappush(queue, (end_m, following, segment))
        return reach


def route_to(reach: Reach, segment: int) -> list[int]:
    """The segments after the origin, up to and including this one."""
    route = []
    while (previous := reach[segment][1]) != segment:
        route.append(segment)
        segment = previous
    return route[::-1]
