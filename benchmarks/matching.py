"""Map matching on simulated routes, and its speed.

Accuracy: 100 routes through the Helsinki extract, each by the shortest ways between five random places. A fix
comes each second, with a Gauss-Markov error of 5 m on each axis that forgets in 30 s. The figure is the share
of the routes' length that is found as the right directed segments. Speed: CPU time on a made-up grid city,
from findings (a third of them passes) to readings.
"""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, data_folder
from fleet.roads import Matcher, read_network, survey
from tests.support.defects import cluster, labelled_runs
from tests.support.routes import drive, findings_along, grid_city, matched_m, routes, with_jumps


def measure(folder: Path) -> Iterator[Figure]:
    rng = np.random.default_rng(100)
    network = read_network(data_folder() / "osm/helsinki.osm.pbf")
    matcher, chosen = Matcher(network), list(islice(routes(network, rng), 100))
    for what, error_m, jumps, target in (
        ("5 m of error", 5, False, "98%"),
        ("5 m of error and a jump each kilometre", 5, True, ""),
        ("10 m of error", 10, False, ""),
    ):
        paths = [drive(network, route, rng, error_m).path for route in chosen]
        found = [matcher.match(with_jumps(path, rng) if jumps else path) for path in paths]
        right, wrong, length = sum(matched_m(network, *pair) for pair in zip(chosen, found, strict=True))
        measured = f"{right / length:.1%} of {length / 1000:.0f} km; {wrong / length:.1%} wrongly"
        yield Figure(f"Helsinki matched with {what}, simulated", measured, target)

    started_s = time.process_time()
    network = grid_city(folder, 159)
    matcher = Matcher(network)
    yield Figure(
        f"Reading and indexing {len(network):,} segments", f"{time.process_time() - started_s:.1f} s"
    )
    runs = [findings_along(drive(network, route, rng).path) for route in islice(routes(network, rng), 10)]
    started_s = time.process_time()
    assert all(survey(matcher, run) for run in runs)
    rate = sum(map(len, runs)) / (time.process_time() - started_s)
    yield Figure("Findings matched on them", f"{rate:,.0f} a second")

    places = cluster(labelled_runs(data_folder() / "laps"))[0]
    often = sum(place.hits >= 3 for place in places)
    yield Figure("`laps`: places that were marked on 3 laps or more", f"{often} of {len(places)}", "about 13")
    places = cluster(labelled_runs(data_folder() / "repeat-passes"))[0]
    for label, true in (("speed_bump", "11 from 55 marks"), ("pothole", "3 from 13 marks")):
        hits = [place.hits for place in places if place.label == label]
        yield Figure(f"`repeat-passes`: places with a {label}", f"{len(hits)} from {sum(hits)} marks", true)
