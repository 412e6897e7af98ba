"""Clustering events across passes, one drive at a time."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from fleet.defects.course import SAME_WAY, Course, on_sphere_m
from fleet.defects.records import EVENT, SWERVE, Place, Visit, likeliest_label
from roadpulse.findings import Finding

# One pass's error in placing a thing. A swerve is long, and drivers begin it at different distances.
ERROR_M = {EVENT: 6.0, SWERVE: 10.0}
GATE_SIGMAS = 3.7
OTHER_LABEL_COST = 2.5
NEW_PLACE_COST = 8.0
SAME_SHOCK_M = 4.0  # both axles cross one pothole
SAME_PASS_S = 20.0
ASSESSED_KIND = {EVENT: "event", SWERVE: "manoeuvre"}


class Sighting(NamedTuple):
    finding: Finding
    place: Place  # the one that it would found
    point_m: list[float]


def record_drive(
    places: Sequence[Place], findings: Sequence[Finding], starter: bool
) -> tuple[list[Place], list[Visit]]:
    """The places that the drive founds, and its visits. The findings are of one run, in any order."""
    course = Course(findings)
    sightings = _sightings(findings, course)
    known = list(places)
    hits = [_hit(place, sighting.finding, starter) for sighting, place in _assign(sightings, known)]
    return known[len(places) :], hits + _misses(known, course, sightings, hits, starter)


def centred(place: Place, visits: Iterable[Visit]) -> Place:
    """The place at the median of its hits, which one bad fix cannot move."""
    hits = [visit for visit in visits if visit.label is not None]
    if not hits:
        return place._replace(hits=0)
    lat = median(hit.lat for hit in hits if hit.lat is not None)
    lon = median(hit.lon for hit in hits if hit.lon is not None)
    return place._replace(lat=lat, lon=lon, hits=len(hits), label=likeliest_label(hits))


def _kind(finding: Finding) -> str | None:
    if finding.kind == "manoeuvre" and (finding.label or "").startswith("avoidance"):
        return SWERVE
    return EVENT if finding.kind == "event" and finding.label else None


def _sightings(findings: Sequence[Finding], course: Course) -> list[Sighting]:
    found = sorted((each for each in findings if _kind(each)), key=lambda each: (each.start, each.id))
    headings = course.headings_deg([(each.start + each.end) / 2 for each in found])
    sightings: list[Sighting] = []
    for finding, heading in zip(found, headings, strict=True):
        if finding.lat is None or finding.lon is None or finding.utc is None:
            continue
        # A hash, so that an id on the map leads to no vehicle or drive.
        name = hashlib.sha256(f"{finding.vehicle}/{finding.id}".encode()).hexdigest()[:12]
        place = Place(name, str(_kind(finding)), finding.lat, finding.lon, heading, 1, str(finding.label))
        sighting = Sighting(finding, place, on_sphere_m([place.lat], [place.lon])[0].tolist())
        if sightings and _same_shock(sightings[-1], sighting):
            sightings[-1] = max(sightings[-1], sighting, key=lambda each: each.finding.severity or 0)
        else:
            sightings.append(sighting)
    return sightings


def _same_shock(one: Sighting, other: Sighting) -> bool:
    soon = other.finding.start - one.finding.start < SAME_PASS_S
    return (
        soon and one.place.label == other.place.label and math.dist(one.point_m, other.point_m) < SAME_SHOCK_M
    )


def _assign(sightings: list[Sighting], places: list[Place]) -> Iterator[tuple[Sighting, Place]]:
    """Appends new places. In one pass a place takes one event, which keeps close neighbours apart."""
    if not sightings:
        return
    options = [*places, *(sighting.place for sighting in sightings)]
    options_m = on_sphere_m([place.lat for place in options], [place.lon for place in options])
    known = len(places)
    nearby = KDTree(options_m[known:]).query_ball_tree(KDTree(options_m), GATE_SIGMAS * max(ERROR_M.values()))
    free_from_s = [-math.inf] * known + [math.inf] * len(sightings)
    for bunch in _bunches(sightings):
        start_s = sightings[bunch[0]].finding.start
        columns = sorted(
            {option for row in bunch for option in nearby[row] if free_from_s[option] <= start_s}
        )
        costs = np.full((len(bunch), len(columns) + len(bunch)), NEW_PLACE_COST)
        for row, (column, option) in ((row, pair) for row in bunch for pair in enumerate(columns)):
            distance_m = math.dist(sightings[row].point_m, options_m[option])
            costs[row - bunch[0], column] = _cost(sightings[row].place, options[option], distance_m)
        for row, column in zip(bunch, linear_sum_assignment(costs)[1].tolist(), strict=True):
            option = columns[column] if column < len(columns) else known + row
            if option == known + row:
                places.append(options[option])
            free_from_s[option] = sightings[row].finding.start + SAME_PASS_S
            yield sightings[row], options[option]


def _bunches(sightings: list[Sighting]) -> Iterator[range]:
    """Events that follow each other closely enough to compete for a place."""
    first = 0
    for row in range(1, len(sightings)):
        apart = math.dist(sightings[row].point_m, sightings[row - 1].point_m) > GATE_SIGMAS * ERROR_M[SWERVE]
        if (
            apart
            or sightings[row].finding.start - sightings[first].finding.start > SAME_PASS_S
            or row - first > 50
        ):
            yield range(first, row)
            first = row
    yield range(first, len(sightings))


def _cost(seen: Place, place: Place, distance_m: float) -> float:
    error_m = ERROR_M[place.kind]
    if seen.kind != place.kind or distance_m > GATE_SIGMAS * error_m:
        return math.inf
    one, other = seen.heading_deg, place.heading_deg
    if one is not None and other is not None and math.cos(math.radians(one - other)) < SAME_WAY:
        return math.inf
    hits = max(place.hits, 1)
    # A place that is often hit wins over a stray twin beside it.
    cost = (distance_m / error_m) ** 2 / (2 + 2 / hits) - math.log(min(hits, 10)) / 2
    return cost + OTHER_LABEL_COST * (seen.kind == EVENT and seen.label != place.label)


def _hit(place: Place, finding: Finding, starter: bool) -> Visit:
    assert finding.utc is not None
    passed = place.id, finding.drive, finding.vehicle or "", finding.utc
    found = finding.label, finding.confidence, finding.severity
    return Visit(*passed, *found, finding.start, finding.end, starter, finding.lat, finding.lon)


def _misses(
    places: Sequence[Place], course: Course, sightings: list[Sighting], hits: list[Visit], starter: bool
) -> list[Visit]:
    """A pass counts only if the car was looking. One that swerved there says nothing about the road."""
    swerves = [each.finding for each in sightings if each.place.kind == SWERVE]
    hits_at = defaultdict(list)
    for hit in hits:
        hits_at[hit.place].append(hit)
    misses = []
    for place, moment_s, passed, start_s, end_s in course.passages(places):
        if passed.utc is None or ASSESSED_KIND[place.kind] not in (passed.assessed or ()):
            continue
        found: list[Visit | Finding] = [*hits_at[place.id], *swerves]
        if not any(each.start <= end_s and each.end >= start_s for each in found):
            utc, vehicle = passed.utc + moment_s - passed.start, passed.vehicle or ""
            misses.append(
                Visit(place.id, passed.drive, vehicle, utc, None, None, None, moment_s, moment_s, starter)
            )
    return misses
