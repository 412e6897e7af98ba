"""The roads for cars in an OpenStreetMap extract."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import osmium

from fleet.roads.cutting import BACKWARD, BOTH, FORWARD, Junctions, Roads, cut
from fleet.roads.network import Network, expand
from roadpulse.errors import RoadpulseError

CREDIT = "© OpenStreetMap contributors"
LINKED = ("motorway", "trunk", "primary", "secondary", "tertiary")
HIGHWAYS = (
    *LINKED,
    *(f"{highway}_link" for highway in LINKED),
    *("unclassified", "residential", "living_street", "service", "road", "busway", "track"),
)
NOT_ROADS = ("parking_aisle", "driveway", "drive-through")  # values of `service`
ONEWAY = {"yes": FORWARD, "true": FORWARD, "1": FORWARD, "-1": BACKWARD, "reverse": BACKWARD}


def read_osm(path: Path) -> Network:
    names, streets, oneway, counts, nodes, lon_lat = [], [], [], [], [], []
    try:
        for way in _highways(path):
            if way.tags.get("area") == "yes" or way.tags.get("service") in NOT_ROADS:
                continue
            for run in _runs_inside(way):
                names.append(f"w{way.id}")
                streets.append(way.tags.get("name") or way.tags.get("ref") or "")
                oneway.append(_oneway(way.tags))
                counts.append(len(run))
                nodes += [node.ref for node in run]
                lon_lat += [(node.lon, node.lat) for node in run]
    except (RuntimeError, osmium.InvalidLocationError) as error:
        raise RoadpulseError(f"{path}: not a readable extract ({error}). Download it again.") from error
    if not names:
        raise RoadpulseError(
            f"{path}: holds no road for cars. Give an extract with `highway` ways and nodes."
        )
    roads = Roads(names, streets, np.array(oneway), np.array(lon_lat), np.cumsum([0, *counts]))
    return cut(roads, _junctions(roads, np.array(nodes)), CREDIT)


def _highways(path: Path) -> Iterator[osmium.osm.Way]:
    """The nodes get a pass of their own, since Overpass writes them after the ways."""
    index = osmium.index.create_map("flex_mem")
    locations = osmium.NodeLocationsForWays(index)
    locations.ignore_errors()
    with osmium.io.Reader(path, osmium.osm.NODE) as reader:
        osmium.apply(reader, locations)
    for_cars = osmium.filter.TagFilter(*(("highway", highway) for highway in HIGHWAYS))
    for way in osmium.FileProcessor(path, osmium.osm.WAY).with_filter(for_cars).with_filter(locations):
        assert isinstance(way, osmium.osm.Way)
        yield way


def _runs_inside(way: osmium.osm.Way) -> list[list[osmium.osm.NodeRef]]:
    """A way may leave the extract and come back."""
    runs = [list(run) for inside, run in groupby(way.nodes, lambda node: node.location.valid()) if inside]
    return [run for run in runs if len(run) > 1]


def _oneway(tags: osmium.osm.TagList) -> int:
    implied = tags.get("junction") in ("roundabout", "circular") or tags.get("highway") == "motorway"
    return ONEWAY.get(tags.get("oneway") or ("yes" if implied else "no"), BOTH)


def _junctions(roads: Roads, nodes: np.ndarray) -> Junctions:
    _, same, uses = np.unique(nodes, return_inverse=True, return_counts=True)
    is_junction = uses[same] > 1
    is_junction[roads.offsets[:-1]] = is_junction[roads.offsets[1:] - 1] = True
    line, _ = expand(np.diff(roads.offsets))
    points = np.flatnonzero(is_junction)
    visits, anchors = Counter[tuple[str, int]](), []
    for row, node in zip(line[points].tolist(), nodes[points].tolist(), strict=True):
        visits[key := (roads.names[row], node)] += 1
        anchors.append(f"{node}.{visits[key]}".removesuffix(".1"))  # a way that loops leaves a node twice
    return Junctions(line[points], roads.along_m[points], nodes[points], anchors)
