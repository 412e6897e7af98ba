"""A leg's hits and clean passes at the places where something has been found.

A place outlives the runs that founded it, so its id and its verdicts survive a rebuild.
"""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from fleet.defects import Place, centred, record_drive
from fleet.derive.leg import Leg
from fleet.store import tasks
from fleet.store.database import insert
from fleet.store.places import PLACE, batches, mark_changed, place_of, visits_at
from fleet.store.tables import legs, places, verdicts, visits
from roadpulse.geo import METRES_PER_DEGREE

MARGIN_M = 60.0
GATHER_S = 60.0  # vans come home together, and each may found places that the others have passed


class Box(NamedTuple):
    south: float
    north: float
    west: float
    east: float


def box_of(leg: Leg) -> Box | None:
    points = [(each.lat, each.lon) for each in leg.own if each.lat is not None and each.lon is not None]
    points += [each.path[end][1:] for each in leg.own if each.kind == "pass" and each.path for end in (0, -1)]
    if not points:
        return None
    lats, lons = zip(*points, strict=True)
    margin_deg = MARGIN_M / METRES_PER_DEGREE
    wide_deg = margin_deg / max(math.cos(math.radians(lats[0])), 0.01)
    return Box(min(lats) - margin_deg, max(lats) + margin_deg, min(lons) - wide_deg, max(lons) + wide_deg)


def replace_visits(connection: sa.Connection, leg: Leg, box: Box | None, rank: int) -> None:
    """Runs inside the write, so that two drives cannot found one place twice."""
    known: list[Place] = []
    if box:
        inside = places.c.lat.between(box.south, box.north) & places.c.lon.between(box.west, box.east)
        known = list(
            map(Place._make, connection.execute(sa.select(*PLACE).where(inside).order_by(places.c.id)))
        )
    founded, found = record_drive(known, leg.findings, leg.starter)
    (first_s, last_s), own_starts = leg.span_s, {finding.start for finding in leg.own if finding.label}
    own = [v for v in found if (v.start in own_starts if v.label else first_s <= v.start < last_s)]
    hit = {visit.place for visit in own if visit.label}
    kept = hit | {place.id for place in known}
    rows = [
        {name: value for name, value in visit._asdict().items() if name != "vehicle"}
        | {"drive": leg.drive, "leg": leg.number}
        for visit in own
        if visit.place in kept
    ]

    mine = {"drive": leg.drive, "leg": leg.number}
    before = {tuple(row) for row in connection.execute(sa.select(visits).filter_by(**mine))}
    differing = before ^ {tuple(row[column.name] for column in visits.c) for row in rows}
    if not differing:
        return
    connection.execute(visits.delete().filter_by(**mine))
    if rows:
        connection.execute(visits.insert(), rows)
    if new := [place._asdict() | {"changes": 0} for place in founded if place.id in hit]:
        connection.execute(insert(connection, places).on_conflict_do_nothing(), new)
    changed: list[dict[str, Any]] = [dict(zip(visits.c.keys(), row, strict=True)) for row in differing]
    _revisit(connection, leg, recentre(connection, {row["place"] for row in changed if row["label"]}))
    mark_changed(connection, {row["place"] for row in changed}, rank if rank == tasks.LIVE else tasks.LAST)


def recentre(connection: sa.Connection, ids: Collection[str]) -> list[tuple[float, float, float]]:
    """After their hits have changed. Gives the time and position of each whose first hit is now earlier."""
    hits, earlier = visits_at(connection, ids, only_hits=True), []
    for batch in batches(ids):
        moved = []
        for row in connection.execute(
            sa.select(*PLACE, places.c.first_utc).where(places.c.id.in_(batch))
        ).all():
            place = centred(place_of(row), hits[row.id])
            first_utc = min((hit.utc for hit in hits[row.id]), default=None)
            if first_utc is not None and first_utc < (row.first_utc or math.inf):
                earlier.append((first_utc, place.lat, place.lon))
            centre = {"lat": place.lat, "lon": place.lon, "hits": place.hits, "label": place.label}
            moved.append(centre | {"place": place.id, "first_utc": first_utc})
        if moved:
            connection.execute(places.update().where(places.c.id == sa.bindparam("place")), moved)
        if unhit := [row["place"] for row in moved if not row["hits"]]:
            forgotten = places.c.id.in_(unhit) & places.c.id.not_in(sa.select(verdicts.c.place))
            connection.execute(
                visits.delete().where(visits.c.place.in_(sa.select(places.c.id).where(forgotten)))
            )
            connection.execute(places.delete().where(forgotten))
    return earlier


def _revisit(connection: sa.Connection, leg: Leg, earlier: list[tuple[float, float, float]]) -> None:
    """A late drive has found something that newer drives, derived before it, passed without knowing."""
    if not earlier:
        return
    utc, lat, lon = np.array(earlier).T.tolist()
    newer = sa.select(*legs.c["drive", "number", "last_utc", "south", "north", "west", "east"]).where(
        legs.c.last_utc > min(utc),
        (legs.c.south <= max(lat)) & (legs.c.north >= min(lat)),
        (legs.c.west <= max(lon)) & (legs.c.east >= min(lon)),
    )
    keys = [
        tasks.Key("visits", drive, number)
        for drive, number, last_utc, south, north, west, east in connection.execute(newer)
        if (drive, number) != (leg.drive, leg.number)
        and any(time < last_utc and south <= y <= north and west <= x <= east for time, y, x in earlier)
    ]
    tasks.ask(connection, keys, tasks.LATER, GATHER_S)
