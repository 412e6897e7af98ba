"""Cutting roads at their junctions, then into equal parts, then into directions."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyproj

from fleet.roads.network import NONE, Network, expand
from roadpulse.arrays import Floats, Ints

LONGEST_M = 50.0
SAME_POINT_M = 0.001
FORWARD, BOTH, BACKWARD = 1, 0, -1


@dataclass(frozen=True, eq=False)
class Roads:
    """Lines as a file holds them."""

    names: list[str]
    streets: list[str]
    oneway: Ints  # FORWARD, BOTH or BACKWARD
    lon_lat: Floats
    offsets: Ints

    @cached_property
    def along_m(self) -> Floats:
        """Each point's place on one ruler, on which the lines lie end to end, a metre apart."""
        lon, lat = self.lon_lat.T
        steps_m = np.array(pyproj.Geod(ellps="WGS84").line_lengths(lon, lat))
        steps_m[self.offsets[1:-1] - 1] = 1.0
        return np.append(0.0, np.cumsum(steps_m))


class Junctions(NamedTuple):
    """Where to cut, in the ruler's order. Both ends of each line are among them."""

    line: Ints
    along_m: Floats
    node: Ints  # the same where roads meet
    anchor: list[str]  # names the junction within its line, in a way that survives a re-import


def cut(roads: Roads, junctions: Junctions, credit: str) -> Network:
    span_m = np.diff(junctions.along_m)
    starts = np.flatnonzero((np.diff(junctions.line) == 0) & (span_m > 0))
    counts = np.ceil(span_m[starts] / LONGEST_M).astype(np.intp)
    piece, number = expand(counts)
    junction, line = starts[piece], junctions.line[starts[piece]]
    length_m = span_m[junction] / counts[piece]
    from_m = junctions.along_m[junction] + number * length_m

    nodes = np.unique(junctions.node, return_inverse=True)[1]
    inner_node = len(nodes) + np.arange(len(piece))
    from_node = np.where(number == 0, nodes[junction], inner_node)
    to_node = np.where(number == counts[piece] - 1, nodes[junction + 1], inner_node + 1)

    allowed = np.column_stack([roads.oneway[line] != BACKWARD, roads.oneway[line] != FORWARD])
    part, backward = np.nonzero(allowed)
    lon_lat, offsets = _shapes(roads, from_m[part], from_m[part] + length_m[part], backward)
    labels = np.column_stack([line[part], junction[part], number[part] + 1, backward])
    return Network(
        ids=[f"{roads.names[i]}:{junctions.anchor[j]}:{n}{'fb'[back]}" for i, j, n, back in labels.tolist()],
        streets=[roads.streets[i] for i in line[part].tolist()],
        credit=credit,
        length_m=length_m[part],
        start_node=np.where(backward, to_node[part], from_node[part]),
        end_node=np.where(backward, from_node[part], to_node[part]),
        opposite=np.where(allowed[part].all(axis=1), np.arange(len(part)) + 1 - 2 * backward, NONE),
        lon_lat=lon_lat,
        offsets=offsets,
    )


def _shapes(roads: Roads, from_m: Floats, to_m: Floats, backward: Ints) -> tuple[Floats, Ints]:
    first = roads.along_m.searchsorted(from_m + SAME_POINT_M) - 1
    counts = np.maximum(roads.along_m.searchsorted(to_m - SAME_POINT_M) - first + 1, 2)
    segment, number = expand(counts)
    number = np.where(backward[segment], counts[segment] - 1 - number, number)
    point = np.minimum(first[segment] + number, len(roads.along_m) - 1)
    at_m = np.select(
        [number == 0, number == counts[segment] - 1], [from_m[segment], to_m[segment]], roads.along_m[point]
    )
    lon_lat = np.column_stack([np.interp(at_m, roads.along_m, column) for column in roads.lon_lat.T])
    return lon_lat, np.append(0, np.cumsum(counts))
