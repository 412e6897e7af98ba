"""Findings as one table for each kind."""

from collections.abc import Sequence

import shapely

from roadpulse.findings import KINDS, Finding
from roadpulse.maps.colours import class_of, colours_of
from roadpulse.maps.layers import Layer

COMMON = (
    "id",
    "vehicle",
    "model",
    "kind",
    "label",
    "confidence",
    "start",
    "end",
    "utc",
    "lat",
    "lon",
    "speed",
)
FURTHER = {
    "event": ("severity", "starter"),
    "manoeuvre": ("angle_deg", "sideways_m", "lane", "lane_confidence"),
    "roughness": ("value", "comfort_mps2"),
}


def layers_of(findings: Sequence[Finding]) -> dict[str, Layer]:
    layers: dict[str, Layer] = {}
    colours = colours_of(map(class_of, findings))
    for kind in KINDS:
        if some := [finding for finding in findings if finding.kind == kind]:
            columns = {
                name: [getattr(one, name) for one in some] for name in (*COMMON, *FURTHER.get(kind, ()))
            }
            if kind == "pass":
                columns["assessed"] = [" ".join(one.assessed or ()) for one in some]
            else:
                columns["colour"] = [colours[class_of(one)] for one in some]
            layers[kind] = Layer([_geometry(one) for one in some], columns)
    return layers or {"findings": Layer([], {name: [] for name in COMMON})}


def _geometry(finding: Finding) -> shapely.Geometry | None:
    if finding.path is not None:
        return (
            shapely.LineString([(lon, lat) for _, lat, lon in finding.path])
            if len(finding.path) > 1
            else None
        )
    return None if finding.lat is None or finding.lon is None else shapely.Point(finding.lon, finding.lat)
