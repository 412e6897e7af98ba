"""Simulated routes over a road network, and a made-up city of any size."""

import json
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from fleet.roads import read_network
from roadpulse.findings import Finding
from roadpulse.geo import METRES_PER_DEGREE, distance_m

UTC = 1_780_000_000.0


class Trip(NamedTuple):
    route: list  # rows of the network
    path: np.ndarray  # time, latitude and longitude every 10 m, as passes give them


def routes(network, rng, stops=4):
    """Endless routes, each by the shortest ways between a few random stops, with no U-turn."""
    order = network.start_node.argsort()
    first, last = np.searchsorted(network.start_node[order], [network.end_node, network.end_node + 1])
    pairs = [
        (a, b) for a in range(len(network)) for b in order[first[a] : last[a]] if b != network.opposite[a]
    ]
    before, after = np.array(pairs, dtype=np.int32).T
    graph = csr_array((network.length_m[after], (before, after)), (len(network),) * 2)
    group = connected_components(graph, connection="strong")[1]
    connected = np.flatnonzero(group == np.bincount(group).argmax())
    while True:
        route = [int(rng.choice(connected))]
        for stop in rng.choice(connected, stops):
            previous, leg = dijkstra(graph, indices=route[-1], return_predecessors=True)[1], []
            while stop != route[-1]:
                leg.append(int(stop))
                stop = previous[stop]
            route += leg[::-1]
        yield route


def drive(network, route, rng, error_m=5.0, memory_s=30.0, speed_mps=9.0):
    """A fix each second, with a Gauss-Markov error of `error_m` on each axis."""
    lon, lat = np.concatenate([network.points(row) for row in route]).T
    along_m = np.append(0, np.cumsum(distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:])))
    fixes_s = np.arange(0, along_m[-1] / speed_mps + 1)
    keep = np.exp(-1 / memory_s)
    shocks_m = rng.normal(0, error_m, (2, len(fixes_s)))
    shocks_m[:, 1:] *= np.sqrt(1 - keep**2)
    north_deg, east_deg = lfilter([1], [1, -keep], shocks_m) / METRES_PER_DEGREE
    fix_lat = np.interp(fixes_s * speed_mps, along_m, lat) + north_deg
    fix_lon = np.interp(fixes_s * speed_mps, along_m, lon) + east_deg / np.cos(np.radians(lat[0]))
    time_s = np.append(np.arange(0, along_m[-1], 10), along_m[-1]) / speed_mps
    path = np.column_stack([time_s, np.interp(time_s, fixes_s, fix_lat), np.interp(time_s, fixes_s, fix_lon)])
    return Trip(route, path)


def with_jumps(path, rng):
    """Once a kilometre, the position is 100 to 1,000 m off for 10 to 100 m."""
    path = path.copy()
    for first in range(20, len(path) - 20, 100):
        angle, size_deg = rng.uniform(0, 2 * np.pi), rng.uniform(100, 1000) / METRES_PER_DEGREE
        path[first : first + rng.integers(1, 11), 1:] += size_deg * np.array(
            [np.sin(angle), 2 * np.cos(angle)]
        )
    return path


def matched_m(network, route, traversals):
    """Metres found as the right directed segments, metres found wrongly, and the route's length."""
    driven = np.bincount(route, minlength=len(network))
    found = np.bincount(traversals.segment[traversals.share >= 0.5], minlength=len(network))
    return np.array([np.minimum(driven, found), np.maximum(found - driven, 0), driven]) @ network.length_m


def findings_along(path, vehicle="van-1", drive_id="d1", utc=UTC, surface="smooth", roughness=2.0, events=()):
    """A complete run. `surface` may be a function of time; `events` are (time, label) or with a severity."""
    rows = []
    for first in range(0, len(path) - 1, 5):
        points = [tuple(point) for point in path[first : first + 6].tolist()]
        start, end = points[0][0], points[-1][0]
        label = surface((start + end) / 2) if callable(surface) else surface
        rows.append((start, end, "surface", label, {"path": points}))
        rows.append((start, end, "roughness", None, {"path": points, "value": roughness}))
        rows.append(
            (start, end, "pass", None, {"path": points, "assessed": ["surface", "event", "manoeuvre"]})
        )
    for time_s, label, *severity in events:
        kind = "manoeuvre" if label.startswith("avoidance") else "event"
        extras = {"severity": severity[0] if severity else 1.0} if kind == "event" else {}
        rows.insert(0, (time_s - 0.2, time_s + 0.2, kind, label, extras))
    return [
        Finding(
            f"{drive_id}/run/{number}",
            *(vehicle, "model", kind, label, 0.9 if label else None, start, end, utc + start),
            *(float(np.interp((start + end) / 2, path[:, 0], path[:, axis])) for axis in (1, 2)),
            speed=9.0,
            last=number == len(rows),
            **extras,
        )
        for number, (start, end, kind, label, extras) in enumerate(rows, 1)
    ]


def write_lines(path, lines):
    """`lines` are pairs of properties and points (east and north in metres from 50° N, 8° E)."""
    features = [
        {
            "type": "Feature",
            "properties": properties,
            "geometry": {"type": "LineString", "coordinates": [lon_lat(*point) for point in points]},
        }
        for properties, points in lines
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def lon_lat(east_m, north_m):
    return 8 + east_m / METRES_PER_DEGREE / np.cos(np.radians(50)), 50 + north_m / METRES_PER_DEGREE


def straight_path(points_m, speed_mps=10.0):
    """Time, latitude and longitude every 10 m along straight lines between the points."""
    east_m, north_m = np.array(points_m, dtype=float).T
    along_m = np.append(0, np.cumsum(np.hypot(np.diff(east_m), np.diff(north_m))))
    marks_m = np.arange(0, along_m[-1] + 1, 10)
    lon, lat = lon_lat(np.interp(marks_m, along_m, east_m), np.interp(marks_m, along_m, north_m))
    return np.column_stack([marks_m / speed_mps, lat, lon])


def grid_city(folder, streets, block_m=95):
    """`streets` bent two-way streets each way: about 8 × streets² directed segments."""
    marks = np.arange(streets)
    east_m, north_m = np.meshgrid(marks * block_m, marks * block_m)
    points = np.stack([east_m + 60 * np.sin(north_m / 700), north_m + 60 * np.sin(east_m / 900)], axis=-1)
    lines = [({"id": f"A{n}", "name": f"Avenue {n + 1}"}, points[n].tolist()) for n in marks]
    lines += [({"id": f"S{n}", "name": f"Street {n + 1}"}, points[:, n].tolist()) for n in marks]
    return read_network(write_lines(folder / "city.geojson", lines))
