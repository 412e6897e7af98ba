"""The fleet's fused map as one file, which outlives the server."""

import time

import numpy as np

from fleet import queries
from fleet.exports import describe
from fleet.handle import Fleet
from roadpulse.maps.colours import GREY, colour_of
from roadpulse.maps.page import Group, Mark, Overlay, map_page


def fused_map(fleet: Fleet) -> str:
    network, now = queries.network(fleet), queries.conditions(fleet, None)
    assert network is not None
    roads: dict[str, list[Mark]] = {}
    for line, label, confidence, passes in zip(
        network.lines(), now.label, now.confidence, now.passes, strict=True
    ):
        lines = [f"Confidence {confidence:.0%}", f"Passes: {passes}"] if label >= 0 else []
        points = [(lat, lon) for lon, lat in np.round(line.coords, 6).tolist()]
        roads.setdefault(now.classes[label] if label >= 0 else "", []).append(Mark(points, lines))
    defects: dict[str, list[Mark]] = {}
    for rank, defect in enumerate(queries.defects(fleet, None), 1):
        lines = [
            f"Rank {rank}, {defect.state}",
            f"Hit on {defect.hits} of {defect.passes} passes",
            describe(defect, time.time())["reasons"],
        ]
        defects.setdefault(defect.label, []).append(Mark([(defect.lat, defect.lon)], lines))
    overlays = [
        Overlay(
            title,
            [
                Group(name or "never driven", colour_of(name) if name else GREY, marks)
                for name, marks in sorted(groups.items())
            ],
        )
        for title, groups in (("Fused surface", roads), ("Defects", defects))
    ]
    return map_page("Three simulated cars", overlays)
