"""Finding where centrelines meet, which such files do not say."""

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from fleet.roads.cutting import Junctions, Roads
from fleet.roads.plane import Plane

SNAP_M = 1.0  # a line that ends this near to another joins it


def find_junctions(roads: Roads) -> Junctions:
    """Lines meet where they cross or touch. A bridge thus counts as a junction, which costs only a cut."""
    points_m = Plane(roads.lon_lat).metres(roads.lon_lat)
    lines = shapely.from_ragged_array(shapely.GeometryType.LINESTRING, points_m, (roads.offsets,))
    tree = shapely.STRtree(lines)
    firsts, lasts = roads.offsets[:-1], roads.offsets[1:] - 1
    ends = np.concatenate([firsts, lasts])

    one, other = tree.query(lines, predicate="intersects")
    one, other = one[one < other], other[one < other]
    met = shapely.get_parts(shapely.intersection(lines[one], lines[other]))
    crossings_m = shapely.get_coordinates(met[shapely.get_type_id(met) == shapely.GeometryType.POINT])
    places_m = np.unique(np.concatenate([points_m[ends], crossings_m]), axis=0)
    places = np.asarray(shapely.points(places_m))
    place, line = tree.query(places, predicate="dwithin", distance=SNAP_M)

    start_m, length_m = roads.along_m[firsts], roads.along_m[lasts] - roads.along_m[firsts]
    from_start_m = shapely.line_locate_point(lines[line], places[place], normalized=True) * length_m[line]
    every_line = np.arange(len(lines))
    place = np.concatenate([place, KDTree(places_m).query(points_m[ends])[1]])
    line = np.concatenate([line, every_line, every_line])
    from_start_m = np.concatenate([from_start_m, np.zeros(len(lines)), length_m])
    order = np.lexsort((from_start_m, line))
    place, line, from_start_m = place[order], line[order], from_start_m[order]

    # Cuts that nearly coincide become one, and their places one node.
    repeats = (np.diff(line) == 0) & (np.diff(from_start_m) <= SNAP_M)
    links = coo_array((np.ones(repeats.sum()), (place[:-1][repeats], place[1:][repeats])), (len(places),) * 2)
    node = connected_components(links, directed=False)[1][place]
    kept = np.append(True, ~repeats)
    node, line, from_start_m = node[kept], line[kept], from_start_m[kept]
    from_start_m = np.where(np.append(np.diff(line) != 0, True), length_m[line], from_start_m)
    return Junctions(
        line, start_m[line] + from_start_m, node, [f"{metres:.0f}" for metres in from_start_m.tolist()]
    )
