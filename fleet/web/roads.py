"""What the map says about roads: colours for all segments, one segment's history, and the streets."""

from collections import Counter
from itertools import groupby
from statistics import fmean
from typing import Any

import numpy as np

from fleet import queries
from fleet.exports import direction_of, iso_day
from fleet.fusion.votes import DAY_S
from fleet.handle import Fleet
from fleet.roads.network import NONE
from fleet.web.shapes import Shapes, bounds_of, shapes_of
from roadpulse.arrays import Floats, Ints
from roadpulse.errors import RoadpulseError
from roadpulse.maps.colours import FINE, ROUGHNESS_BANDS, ROUGHNESS_EDGES_M_PER_KM, colours_of

SURE = 0.8
UNSURE = 128  # added to a segment's place in the legend
UNKNOWN = {  # the first places of every legend, with their colour and style
    "never driven": ("#b9c1ca", "thin"),
    "not classified": ("#55616e", "thin"),
    "stale": ("#6b7682", "dashed"),
}
CONFIDENCE_EDGES = (0.6, SURE, 0.94)
CONFIDENCE_BANDS = {
    "under 60%": "#d55e00",
    "60 to 80%": "#f0c24b",
    "80 to 94%": "#7fcdee",
    "over 94%": "#0b4f8a",
}
LISTED_STREETS = 100


def shapes(fleet: Fleet) -> Shapes | None:
    network = queries.network(fleet)
    return fleet.kept("shapes", network, lambda _: shapes_of(network)) if network else None


def condition(fleet: Fleet, at_s: float | None) -> dict[str, Any]:
    """For each way of colouring, a legend, and one byte a segment that points into it."""
    network, drawn = queries.network(fleet), shapes(fleet)
    if network is None or drawn is None:
        return {"network": None, "legends": {}}
    now = queries.conditions(fleet, at_s)
    driven = np.isfinite(now.last_utc)
    km = network.length_m / np.where(network.opposite == NONE, 1000, 2000)
    colours = _colours(now.classes)
    places = np.array([*(list(colours).index(name) for name in now.classes), 0]).clip(
        max=UNSURE - 1 - len(UNKNOWN)
    )
    legends, arrays = {}, {}

    def add(mode: str, bands: dict[str, str], band: Ints, value: Floats) -> None:
        codes = np.select([~driven, now.stale, np.isnan(value)], [0, 2, 1], band + len(UNKNOWN))
        looks = [*UNKNOWN.items(), *((name, (colour, "solid")) for name, colour in bands.items())]
        legends[mode] = [
            {"name": name, "colour": colour, "style": style, "km": total}
            for (name, (colour, style)), total in zip(
                looks, np.bincount(codes, km, len(looks)).tolist(), strict=True
            )
        ]
        arrays[mode] = codes.astype(np.uint8)

    confidence = np.where(now.label >= 0, now.confidence, np.nan)
    add("surface", colours, places[now.label], confidence)
    add("roughness", ROUGHNESS_BANDS, np.digitize(now.roughness, ROUGHNESS_EDGES_M_PER_KM), now.roughness)
    add("confidence", CONFIDENCE_BANDS, np.digitize(confidence, CONFIDENCE_EDGES), confidence)
    arrays["surface"][(confidence < SURE) & ~now.stale] += UNSURE
    return arrays | {
        "network": drawn.id,
        "legends": legends,
        "sure": f"{SURE:.0%}",
        "bounds": bounds_of(network.lon_lat[network.offsets[:-1][driven]]) if driven.any() else drawn.bounds,
        "last_driven": iso_day(now.last_utc[driven].max()) if driven.any() else None,
        "all_stale": bool(now.stale[driven].all()),
    }


def _colours(classes: list[str]) -> dict[str, str]:
    """The good class first, so that the others are drawn over it."""
    return dict(sorted(colours_of(classes).items(), key=lambda item: item[1] != FINE))


def segment(fleet: Fleet, row: int, at_s: float | None) -> dict[str, Any]:
    network = queries.network(fleet)
    if network is None or row >= len(network):
        raise RoadpulseError("The road network has changed. Reload the page.")
    now = queries.conditions(fleet, at_s)
    days = [day for day in queries.history(fleet, network.ids[row]) if at_s is None or day.utc <= at_s]
    return {
        "id": network.ids[row],
        "street": network.streets[row],
        "length_m": float(network.length_m[row]),
        "direction": direction_of(network.heading_deg(row)),
        "opposite": None if network.opposite[row] == NONE else int(network.opposite[row]),
        "label": now.classes[now.label[row]] if now.label[row] >= 0 else None,
        "event": now.event_classes[now.event[row]] if now.event[row] >= 0 else None,
        "confidence": float(now.confidence[row]),
        "roughness": float(now.roughness[row]),
        "passes": int(now.passes[row]),
        "last_driven": iso_day(now.last_utc[row]),
        "stale": bool(now.stale[row]),
        "weeks": [_week(monday, list(week)) for monday, week in groupby(days[::-1], _monday)],
        "colours": colours_of([*now.classes, *(label for day in days for label in day.surfaces)]),
    }


def _monday(day: queries.Day) -> str | None:
    return iso_day(day.utc - (day.utc // DAY_S + 3) % 7 * DAY_S)  # 1970 began on a Thursday


def _week(monday: str | None, days: list[queries.Day]) -> dict[str, Any]:
    """The newest day comes first."""
    values = [day.roughness for day in days if day.roughness is not None]
    return {
        "monday": monday,
        "passes": sum(day.passes for day in days),
        "label": days[0].label,
        "votes": dict(sum((Counter(day.surfaces) for day in days), Counter()).most_common()),
        "roughness": fmean(values) if values else None,
    }


def streets(fleet: Fleet, search: str, at_s: float | None) -> dict[str, Any]:
    """Those with the most kilometres of a class other than the good one come first."""
    if queries.network(fleet) is None:
        return {"colours": [], "streets": [], "more": 0}
    classes = _colours(queries.conditions(fleet, at_s).classes)
    poor = [name for name, colour in classes.items() if colour != FINE]
    table = queries.street_kilometres(fleet, at_s)

    def order(street: str) -> tuple[float, float, str]:
        kms = table[street]
        return -sum(kms.get(name, 0) for name in poor), -sum(kms.get(name, 0) for name in classes), street

    found = sorted((street for street in table if search.casefold() in street.casefold()), key=order)
    return {
        "colours": [*((name, colour) for name, (colour, _) in UNKNOWN.items()), *classes.items()][::-1],
        "streets": [{"name": street, "km": list(table[street].items())} for street in found[:LISTED_STREETS]],
        "more": len(found[LISTED_STREETS:]),
    }
